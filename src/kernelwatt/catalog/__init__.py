"""Find workloads and backends without importing a backend."""
