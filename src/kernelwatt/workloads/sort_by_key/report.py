"""This workload's part of the report: the library table that scan, sort and sort_by_key share."""

from kernelwatt.workloads.keys.report import appendix

__all__ = ["appendix"]
