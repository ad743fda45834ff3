"""The rng workload, and the check that its numbers are uniform and independent."""

import math
from dataclasses import dataclass, field

import numpy as np

from kernelwatt.api.problem import Array, Demand, Verdict
from kernelwatt.api.runtime import Runtime
from kernelwatt.api.statistical_checks import check_count, check_mean
from kernelwatt.workloads.common.generator_choice import GeneratorChoice

LAGS = (1, 2, 3, 4, 32)
"""Every pair within a 16-byte store, neighbouring stores and neighbouring warps."""
RUN = 4
"""This many equal numbers in a row, at two places, are a repeat. Chance gives no such thing."""
LANDMARKS = 2**17


@dataclass(frozen=True)
class Rng(GeneratorChoice):
    """Store n uniform random numbers in the device's memory."""

    unit = "number"

    @property
    def output_bytes(self) -> int:
        return self.n * int(np.dtype(self.dtype).itemsize)

    def host_bytes(self, where: str) -> int:
        return 0 if where == "card" else self.output_bytes

    @property
    def demand(self) -> Demand:
        """One operation scales each random integer."""
        return Demand(written_bytes=self.output_bytes, flops=self.n)

    def typed_result(self, result: Array, device: Runtime) -> Array:
        return device.view(result)

    def check(self, result: Array) -> Verdict:
        """Read all of `result` where it lies, on the host or on the card."""
        n = self.n
        if result.shape != (n,) or result.dtype != self.dtype:
            found = f"{result.dtype} of shape {result.shape}"
            return Verdict({}, [f"the output is {found}, not {n} numbers in {self.precision}"])
        survey = _Survey(threshold=min(1, LANDMARKS / n))
        step = 2**16 if isinstance(result, np.ndarray) else 2**24
        for start in range(0, n, step):
            survey.add(result[start : start + step + max(LAGS)], min(step, n - start))
        if survey.strays:
            return Verdict({}, [f"{survey.strays} of {n} numbers are unwritten or outside [0, 1]"])

        offset, square = survey.sum / n, survey.products[0] / n
        bits = np.finfo(self.dtype).nmant
        rounding = 2.0**-bits
        faults = check_mean("mean", 0.5 + offset, 0.5, math.sqrt(1 / 12), n, rounding)
        faults += check_mean("variance", square, 1 / 12, math.sqrt(1 / 180), n, rounding)
        for lag in (lag for lag in LAGS if lag < n):
            correlation = 12 * survey.products[lag] / (n - lag)
            faults += check_mean(f"serial correlation at lag {lag}", correlation, 0, 1, n - lag)
        if survey.threshold < 1:
            below = f"numbers below {survey.threshold:.3g}"
            faults += check_count(below, survey.landmarks, n, survey.threshold, rounding)
        if survey.runs:
            runs = np.concatenate(survey.runs)
            faults += _check_repeats(runs) or _check_low_bits(runs[:, -1], bits)
        return Verdict({"mean": 0.5 + offset, "variance": square - offset**2}, faults)


@dataclass
class _Survey:
    """Sums over the numbers less one half, and the runs that start at a landmark.

    A landmark is a number below `threshold`. Choosing runs by value, not by position, picks both
    copies of a repeated stretch however far apart they lie.
    """

    threshold: float
    strays: int = 0
    landmarks: int = 0
    sum: float = 0
    products: dict[int, float] = field(default_factory=lambda: dict.fromkeys((0, *LAGS), 0.0))
    runs: list[Array] = field(default_factory=list)

    def add(self, window: Array, count: int) -> None:
        """Take in the first `count` numbers of `window`; the rest are their neighbours."""
        own = window[:count]
        if not (float(own.min()) >= 0 and float(own.max()) <= 1):  # NaN fails both
            self.strays += count - int(((own >= 0) & (own <= 1)).sum())
        if self.strays:
            return
        centred = window.astype(np.float64) - 0.5
        self.sum += float(centred[:count].sum())
        for lag in self.products:
            if (pairs := min(count, len(window) - lag)) > 0:
                self.products[lag] += float((centred[:pairs] * centred[lag : lag + pairs]).sum())
        starts = (own <= self.threshold).nonzero()[0]
        self.landmarks += len(starts)
        starts = starts[starts <= len(window) - RUN]
        if len(starts) and self.landmarks <= 2 * LANDMARKS:  # more are a fault in themselves
            columns = [window[starts + k] for k in range(RUN)]
            self.runs.append(np.stack([c.get() if hasattr(c, "get") else c for c in columns], 1))


def _check_repeats(runs: Array) -> list[str]:
    ordered = runs[np.lexsort(runs.T)]
    repeats = int((ordered[1:] == ordered[:-1]).all(axis=1).sum())
    if not repeats:
        return []
    return [f"{repeats} of {len(runs)} sampled runs are repeats: is a stream shared?"]


def _check_low_bits(numbers: Array, bits: int) -> list[str]:
    """The last 16 of the bits that the precision promises are set half the time."""
    low = np.ldexp(numbers.astype(np.float64), bits).astype(np.uint64) & np.uint64(0xFFFF)
    ones = int(np.bitwise_count(low).sum())
    return check_count(f"ones in bits {bits - 15} to {bits}", ones, 16 * len(numbers), 0.5)
