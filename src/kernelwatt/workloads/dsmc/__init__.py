"""The dsmc workload: a rarefied gas, simulated by direct simulation Monte Carlo (DSMC)."""
