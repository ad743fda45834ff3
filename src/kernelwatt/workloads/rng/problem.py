"""The rng workload, and the check that its numbers are uniform and independent."""

import math
from dataclasses import dataclass, field

import numpy as np

from kernelwatt.api.problem import Array, Demand, Verdict
from kernelwatt.api.runtime import Runtime
from kernelwatt.api.statistical_checks import check_count, check_mean
from kernelwatt.workloads.common.generator_choice import GeneratorChoice

LAGS = (1, 2, 3, 4, 32)
"""The lags at which serial correlation is tested.

They cover every pair within a 16-byte store, adjacent stores and adjacent warps.
"""
RUN_LENGTH = 4
"""If this many consecutive numbers occur in two places, a stream has repeated.

Chance alone practically never produces such a match.
"""
ANCHORS = 2**17
"""The approximate number of sequences that are sampled to test for a repeated stream."""


@dataclass(frozen=True)
class Rng(GeneratorChoice):
    """Store n uniform random numbers in the device's memory.

    It tests each stack's generator, and how close it comes to the memory's write bandwidth.
    """

    unit = "number"

    @property
    def output_bytes(self) -> int:
        return self.n * int(np.dtype(self.dtype).itemsize)

    def host_bytes(self, where: str) -> int:
        return 0 if where == "card" else self.output_bytes

    @property
    def demand(self) -> Demand:
        """Every number is written once, and takes one multiplication to scale it to [0, 1)."""
        return Demand(written_bytes=self.output_bytes, flops=self.n)

    def typed_result(self, result: Array, device: Runtime) -> Array:
        return device.view(result)

    def check(self, result: Array) -> Verdict:
        """Test the range, mean, variance, serial correlation, repeats and low bits of `result`.

        The numbers are read in chunks on the device that holds them.
        """
        n = self.n
        if result.shape != (n,) or result.dtype != self.dtype:
            found = f"{result.dtype} of shape {result.shape}"
            return Verdict({}, [f"the output is {found}, not {n} numbers in {self.precision}"])
        stats = _Statistics(threshold=min(1, ANCHORS / n))
        step = 2**16 if isinstance(result, np.ndarray) else 2**24
        for start in range(0, n, step):
            stats.add(result[start : start + step + max(LAGS)], min(step, n - start))
        if stats.invalid:
            return Verdict({}, [f"{stats.invalid} of {n} numbers are unwritten or outside [0, 1]"])

        offset, square = stats.sum / n, stats.products[0] / n
        bits = np.finfo(self.dtype).nmant
        rounding = 2.0**-bits
        faults = check_mean("mean", 0.5 + offset, 0.5, math.sqrt(1 / 12), n, rounding)
        faults += check_mean("variance", square, 1 / 12, math.sqrt(1 / 180), n, rounding)
        for lag in (lag for lag in LAGS if lag < n):
            correlation = 12 * stats.products[lag] / (n - lag)
            faults += check_mean(f"serial correlation at lag {lag}", correlation, 0, 1, n - lag)
        if stats.threshold < 1:
            below = f"numbers below {stats.threshold:.3g}"
            faults += check_count(below, stats.anchors, n, stats.threshold, rounding)
        if stats.runs:
            runs = np.concatenate(stats.runs)
            faults += _check_repeats(runs) or _check_low_bits(runs[:, -1], bits)
        return Verdict({"mean": 0.5 + offset, "variance": square - offset**2}, faults)


@dataclass
class _Statistics:
    """Running statistics of the output, gathered one chunk at a time.

    `sum` and `products` (by lag) are taken after subtracting 0.5 from each number. An anchor is a
    number no larger than `threshold`, and `runs` holds the RUN_LENGTH consecutive numbers that
    start at each anchor. Anchors are chosen by value and not by position, so both copies of a
    repeated sequence are sampled, however far apart they are.
    """

    threshold: float
    invalid: int = 0
    anchors: int = 0
    sum: float = 0
    products: dict[int, float] = field(default_factory=lambda: dict.fromkeys((0, *LAGS), 0.0))
    runs: list[Array] = field(default_factory=list)

    def add(self, window: Array, count: int) -> None:
        """Add the first `count` numbers of `window` to the statistics.

        The later numbers serve only to complete the lagged pairs and the runs that start earlier.
        """
        own = window[:count]
        if not (float(own.min()) >= 0 and float(own.max()) <= 1):  # NaN fails both
            self.invalid += count - int(((own >= 0) & (own <= 1)).sum())
        if self.invalid:
            return
        centred = window.astype(np.float64) - 0.5
        self.sum += float(centred[:count].sum())
        for lag in self.products:
            if (pairs := min(count, len(window) - lag)) > 0:
                self.products[lag] += float((centred[:pairs] * centred[lag : lag + pairs]).sum())
        starts = (own <= self.threshold).nonzero()[0]
        self.anchors += len(starts)
        starts = starts[starts <= len(window) - RUN_LENGTH]
        if len(starts) and self.anchors <= 2 * ANCHORS:  # more fail the check anyway
            columns = [window[starts + k] for k in range(RUN_LENGTH)]
            self.runs.append(np.stack([c.get() if hasattr(c, "get") else c for c in columns], 1))


def _check_repeats(runs: Array) -> list[str]:
    ordered = runs[np.lexsort(runs.T)]
    repeats = int((ordered[1:] == ordered[:-1]).all(axis=1).sum())
    if not repeats:
        return []
    return [f"{repeats} of {len(runs)} sampled runs are repeats: do threads share a stream?"]


def _check_low_bits(numbers: Array, bits: int) -> list[str]:
    """Check that the lowest 16 of the precision's `bits` mantissa bits are set half the time."""
    low = np.ldexp(numbers.astype(np.float64), bits).astype(np.uint64) & np.uint64(0xFFFF)
    ones = int(np.bitwise_count(low).sum())
    return check_count(f"ones in bits {bits - 15} to {bits}", ones, 16 * len(numbers), 0.5)
