"""The uncertainty of a kernel time, within one process and between processes.

All of it is computed on logarithms, so a standard deviation of 0.01 means about 1%.
docs/results/measurements.md gives the measurements behind the assumed values.
"""

import math
import statistics
from typing import NamedTuple

from kernelwatt.records.schema import Record, Timing

NORMAL_95 = 1.96
GPU_STDEV, HOST_TIMED_GPU_STDEV, CPU_STDEV, ABSOLUTE_STDEV_S = 0.005, 0.03, 0.05, 0.5e-6
"""The standard deviations between processes that are assumed if only one process was timed."""
CPU_SAMPLE_FACTOR, MAX_CPU_STDEV = 3, 0.15
"""Scattered samples show a busy machine, so a CPU's assumed deviation is this multiple of the
samples' own, between `CPU_STDEV` and this maximum.
"""
_MAD_TO_STDEV = 1.4826


class Spread(NamedTuple):
    """An estimate of the logarithm of a kernel time."""

    mean: float
    variance: float
    """The variance of `mean`, not of a single sample."""
    degrees_of_freedom: float


def spread(repeats: list[Record]) -> Spread:
    """Estimate a cell's kernel time from its ok repeats.

    With several repeats, the spread between processes is measured. With one, it is assumed.
    """
    if len(repeats) > 1:
        return between_processes([record["timing"] for record in repeats])
    record = repeats[0]
    timing = record["timing"]
    logs = [math.log(sample) for sample in timing["samples_s"] if sample > 0] or [0]
    middle = statistics.median(logs)  # one stalled sample must not hide a slowdown
    observed = _MAD_TO_STDEV * statistics.median(abs(log - middle) for log in logs)
    if record["device_kind"] != "gpu":
        floor = CPU_STDEV
        assumed = min(max(CPU_STDEV, CPU_SAMPLE_FACTOR * observed), MAX_CPU_STDEV)
    elif "clock" in timing or "mpi" in record or record["protocol"]["name"] == "batch":
        floor = assumed = HOST_TIMED_GPU_STDEV
    else:
        floor = assumed = GPU_STDEV
    within = _within_process(timing)
    if within is None:
        within = max(observed, 2 * floor) ** 2 / len(logs)
    between = assumed**2 + (ABSOLUTE_STDEV_S / timing["kernel_s"]) ** 2
    return Spread(math.log(timing["kernel_s"]), within + between, math.inf)


def between_processes(timings: list[Timing]) -> Spread:
    """Estimate a kernel time from two or more processes.

    The medians may agree by luck, so their variance is taken to be at least that of one median.
    """
    logs = [math.log(timing["kernel_s"]) for timing in timings]
    within = statistics.fmean(_within_process(timing) or 0 for timing in timings)
    variance = max(statistics.variance(logs), within) / len(logs)
    return Spread(statistics.fmean(logs), variance, len(logs) - 1)


def t_quantile(degrees_of_freedom: float, confidence: float) -> float:
    """Return the quantile of Student's t for a two-sided interval."""
    from scipy.special import stdtrit  # slow to import, and most studies repeat nothing

    return float(stdtrit(min(degrees_of_freedom, 1e9), (1 + confidence) / 2))


def _within_process(timing: Timing) -> float | None:
    """Return the variance of the logarithm of one process's median, or None without an interval."""
    low, high = timing["interval_s"] or (0, 0)
    return (math.log(high / low) / 2 / NORMAL_95) ** 2 if 0 < low <= high else None
