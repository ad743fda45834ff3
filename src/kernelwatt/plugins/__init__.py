"""Users' folders of workloads and backends: reading, importing and vetting them."""
