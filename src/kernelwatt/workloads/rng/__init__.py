"""The rng workload: generate and store n uniform random numbers."""
