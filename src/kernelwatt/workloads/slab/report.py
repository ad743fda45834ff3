"""This workload's part of the report: the names of published tables, which it shares with rng."""

from kernelwatt.workloads.rng.report import COUNTERPARTS

__all__ = ["COUNTERPARTS"]
