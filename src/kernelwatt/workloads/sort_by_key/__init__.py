"""The sort_by_key workload: a stable sort of key-value pairs."""
