"""This workload's part of the report: the table of libraries that the keyed workloads share."""

from kernelwatt.workloads.keys.report import appendix

__all__ = ["appendix"]
