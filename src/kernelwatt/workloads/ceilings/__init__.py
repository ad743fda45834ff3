"""Hardware limits, laid out like workloads and measured by the same protocol."""
