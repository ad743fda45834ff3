"""Microbenchmarks of a device's limits: copy bandwidth, write bandwidth and peak flop/s.

They are laid out like workloads and are measured by the same protocol.
"""
