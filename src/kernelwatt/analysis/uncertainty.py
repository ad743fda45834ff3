"""The uncertainty of a cell's times, energy and peak memory, within and between processes.

Times and energies are treated as logarithms, so a standard deviation of 0.01 means about 1%. Memory
may be zero, and its errors are not symmetric, so it gets bounds in bytes instead.
docs/results/accuracy-and-overhead.md gives the measurements behind the assumed values.
"""

import math
import statistics
from typing import NamedTuple

from kernelwatt.records.energy import Consumption
from kernelwatt.records.schema import Record, Timing

NORMAL_95 = 1.96
GPU_STDEV, HOST_TIMED_GPU_STDEV, CPU_STDEV, ABSOLUTE_STDEV_S = 0.005, 0.03, 0.05, 0.5e-6
"""The standard deviations between processes that are assumed if only one process was timed."""
CPU_SAMPLE_FACTOR, MAX_CPU_STDEV = 3, 0.15
"""Scattered samples show a busy machine, so a CPU's assumed deviation is this multiple of the
samples' own, between `CPU_STDEV` and this maximum.
"""
OVERHEAD_STDEV, OVERHEAD_STDEV_S = 0.15, 100e-6
"""The assumed deviation between processes of the part of a total time that is not kernel time.

The seconds apply only on a GPU, where they stand for the calls to its driver.
"""
MAX_POOLED_FACTOR, ASSUMED_DEGREES_OF_FREEDOM = 2, 8
"""A total time's measured deviation is pooled with the assumed one if it is within this factor of
it. The assumed one then weighs as much as this many more repeats.
"""
ENERGY_STDEV = 0.01
"""The assumed relative standard deviation between processes, since energy is measured once."""
DEVICE_STEP_BYTES = 2 * 2**20
"""A GPU's driver hands out memory in steps of this size, so one more byte can cost a whole step."""
RESIDENT_SHARE, RESIDENT_BYTES = 0.005, 2**20
"""The resident sizes of processes that do the same may be off by this share plus these bytes."""
PROGRAM_RESIDENT_BYTES = 2**17
"""The same bytes for a whole program, which may take little more than 1 MB in all."""
COMPILER_SHARE, LONG_COMPILE_SHARE, LONG_COMPILE_S, MAX_COMPILER_BYTES = 0.15, 0.35, 1, 256 * 2**20
"""The first process to run some code compiles it, and the compiler's memory counts in its peak.

That is assumed to be at most the first share of the peak, or the second after a long compilation.
"""
_MAD_TO_STDEV = 1.4826


class Spread(NamedTuple):
    """An estimate of the logarithm of a time or an energy."""

    mean: float
    variance: float
    """The variance of `mean`, not of a single sample."""
    degrees_of_freedom: float


class Bounds(NamedTuple):
    """An estimate of a peak memory, in bytes, with the least and the most that it may be."""

    value: float
    low: float
    high: float


def spread(repeats: list[Record]) -> Spread:
    """Estimate a cell's kernel time from its ok repeats.

    With several repeats, the spread between processes is measured. With one, it is assumed.
    """
    if len(repeats) > 1:
        return between_processes([record["timing"] for record in repeats])
    timing = repeats[0]["timing"]
    floor, assumed = _assumed_stdevs(repeats[0])
    within = _within_process(timing)
    if within is None:
        logs = _logs(timing["samples_s"])
        within = max(_robust_stdev(logs), 2 * floor) ** 2 / len(logs)
    between = assumed**2 + (ABSOLUTE_STDEV_S / timing["kernel_s"]) ** 2
    return Spread(math.log(timing["kernel_s"]), within + between, math.inf)


def between_processes(timings: list[Timing]) -> Spread:
    """Estimate a kernel time from two or more processes.

    The medians may agree by luck, so their variance is taken to be at least that of one median.
    """
    within = statistics.fmean(_within_process(timing) or 0 for timing in timings)
    return mean_of_times([timing["kernel_s"] for timing in timings], within)


def total_time(repeats: list[Record]) -> Spread:
    """Estimate a cell's total time from its ok repeats.

    With one repeat, the spread between processes is assumed. With several it is measured, and then
    pooled with the assumed spread if the two agree. A few repeats alone say so little about a
    spread as wide as this that they would hide more than the assumption does.
    """
    timings = [record["timing"] for record in repeats]
    passes = [_logs(timing["total_samples_s"]) for timing in timings]
    within = statistics.fmean(_robust_stdev(logs) ** 2 / len(logs) for logs in passes)
    assumed = (within + statistics.fmean(map(_assumed_total_variance, repeats))) / len(repeats)
    if len(repeats) == 1:
        return Spread(math.log(timings[0]["total_s"]), assumed, math.inf)
    mean, measured, own = mean_of_times([timing["total_s"] for timing in timings], within)
    if not 1 / MAX_POOLED_FACTOR <= math.sqrt(measured / assumed) <= MAX_POOLED_FACTOR:
        return Spread(mean, measured, own)
    weights = own, ASSUMED_DEGREES_OF_FREEDOM
    return Spread(mean, statistics.fmean([measured, assumed], weights), sum(weights))


def energy(loop: Consumption) -> Spread:
    """Estimate the energy per unit of work of one loop of an energy record."""
    within = math.log1p(loop["uncertainty_j"] / loop["joules_per_unit"]) / NORMAL_95
    return Spread(math.log(loop["joules_per_unit"]), within**2 + ENERGY_STDEV**2, math.inf)


def device_memory(repeats: list[Record]) -> Bounds:
    """Estimate a cell's peak device memory from repeats that all recorded it."""
    peaks = [record["usage"]["peak_device_bytes"] or 0 for record in repeats]
    margin = DEVICE_STEP_BYTES / 2
    return Bounds(statistics.median_low(peaks), max(min(peaks) - margin, 0), max(peaks) + margin)


def host_memory(repeats: list[Record]) -> Bounds:
    """Estimate the peak host memory that a cell takes once its code is compiled.

    The highest of several repeats is left out, because it may have compiled. If there is only one,
    the lower bound allows for that.
    """
    peaks = sorted(record["usage"]["peak_host_bytes"] or 0 for record in repeats)
    compiler_bytes = 0.0
    least_bytes = RESIDENT_BYTES
    if "program" in repeats[0].get("provenance", {}):  # it was built before it ran
        least_bytes = PROGRAM_RESIDENT_BYTES
    elif len(peaks) > 1:
        peaks.pop()
    else:
        is_long = repeats[0]["timing"]["phases_s"].get("compile", 0) > LONG_COMPILE_S
        share = LONG_COMPILE_SHARE if is_long else COMPILER_SHARE
        compiler_bytes = min(share * peaks[0], MAX_COMPILER_BYTES)
    value = statistics.median_low(peaks)
    margin = max(RESIDENT_SHARE * value + least_bytes, peaks[-1] - peaks[0])
    return Bounds(value, max(peaks[0] - margin - compiler_bytes, 0), peaks[-1] + margin)


def t_quantile(degrees_of_freedom: float, confidence: float) -> float:
    """Return the quantile of Student's t for a two-sided interval."""
    if math.isinf(degrees_of_freedom):
        return statistics.NormalDist().inv_cdf((1 + confidence) / 2)
    from scipy.special import stdtrit  # slow to import, and most studies repeat nothing

    return float(stdtrit(degrees_of_freedom, (1 + confidence) / 2))


def _assumed_stdevs(record: Record) -> tuple[float, float]:
    """Return the least and the assumed deviation between processes of a cell's kernel time."""
    timing = record["timing"]
    if record["device_kind"] != "gpu":
        observed = _robust_stdev(_logs(timing["samples_s"]))
        return CPU_STDEV, min(max(CPU_STDEV, CPU_SAMPLE_FACTOR * observed), MAX_CPU_STDEV)
    if "clock" in timing or "mpi" in record or record["protocol"]["name"] == "batch":
        return HOST_TIMED_GPU_STDEV, HOST_TIMED_GPU_STDEV
    return GPU_STDEV, GPU_STDEV


def _assumed_total_variance(record: Record) -> float:
    """Return the variance between processes of the logarithm of a total time.

    The kernel varies as it does alone, and the allocations, copies and launches vary far more.
    """
    total_s = record["timing"]["total_s"]
    kernel_share = min(record["timing"]["kernel_s"] / total_s, 1)
    driver_s = OVERHEAD_STDEV_S if record["device_kind"] == "gpu" else 0
    overhead = math.hypot((1 - kernel_share) * OVERHEAD_STDEV, driver_s / total_s)
    return kernel_share**2 * spread([record]).variance + overhead**2


def mean_of_times(times: list[float], least_variance: float = 0) -> Spread:
    """Estimate a time from several, whose logarithms have at least this variance."""
    logs = list(map(math.log, times))
    variance = max(statistics.variance(logs), least_variance) / len(logs)
    return Spread(statistics.fmean(logs), variance, len(logs) - 1)


def _logs(times: list[float]) -> list[float]:
    return [math.log(time) for time in times if time > 0] or [0]


def _robust_stdev(values: list[float]) -> float:
    """Estimate a standard deviation from medians, so that one stalled sample hides no slowdown."""
    middle = statistics.median(values)
    return _MAD_TO_STDEV * statistics.median(abs(value - middle) for value in values)


def _within_process(timing: Timing) -> float | None:
    """Return the variance of the logarithm of one process's median, or None without an interval."""
    low, high = timing["interval_s"] or (0, 0)
    return (math.log(high / low) / 2 / NORMAL_95) ** 2 if 0 < low <= high else None
