"""The scan workload: exclusive prefix sums."""
