"""The nbody workload: direct summation of gravity between all pairs of bodies."""
