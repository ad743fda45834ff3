"""The parts of a workload's view. Each module turns one `Section` into tables and plots."""
