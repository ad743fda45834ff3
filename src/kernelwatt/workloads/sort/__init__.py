"""The sort workload: sort unsigned 32-bit keys."""
