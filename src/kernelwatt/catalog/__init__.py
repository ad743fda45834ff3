"""Find the workloads and backends, ours and those of plugins, without importing a backend."""
