"""Store n uniform random numbers."""
