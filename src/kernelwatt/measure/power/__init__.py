"""Read a GPU's energy counter and power sensor, and the host's energy counters."""
