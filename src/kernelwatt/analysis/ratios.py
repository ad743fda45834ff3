"""The ratio of two kernel times, its 99% interval, and what that shows. See docs/comparing.md."""

import math
import statistics
from typing import NamedTuple

from kernelwatt.analysis import repeats
from kernelwatt.analysis.repeats import Spread
from kernelwatt.records.schema import Record

CONFIDENCE = 0.99
"""Higher than a report's, since one false alarm among all its cells fails a comparison."""
SAME_WITHIN = 0.03
ON_CARD, ON_CARD_BY_HOST, ON_CPU, ASSUMED_S = 0.005, 0.03, 0.05, 0.5e-6
"""The standard deviation between processes that is assumed where only one was timed."""
OF_SAMPLES, ON_BUSY_CPU = 3, 0.15
"""On the CPU it rises with the samples' own, which shows a busy machine, up to the second."""
_MAD_TO_DEVIATION = 1.4826


class Ratio(NamedTuple):
    """Of the new time to the old."""

    old_s: float
    new_s: float
    interval: tuple[float, float] | None
    """None if both are the very same measurement."""
    is_assumed: bool
    """Whether a side had one process, so that the spread between processes was not measured."""

    @property
    def value(self) -> float:
        return self.new_s / self.old_s

    def verdict(self, threshold: float) -> str:
        band = 1 + min(threshold, SAME_WITHIN)
        low, high = self.interval or (1, 1)
        if low > 1 and self.value > band:
            return "slower"
        if high < 1 and self.value < 1 / band:
            return "faster"
        return "same" if 1 / band <= low <= high <= band else "unclear"

    def is_regression(self, threshold: float) -> bool:
        return self.verdict(threshold) == "slower" and self.value > 1 + threshold


def ratio(old: list[Record], new: list[Record]) -> Ratio:
    """Of the ok repeats of one cell on each side, by a t interval on the logarithms."""
    before, after = spread(old), spread(new)
    times = math.exp(before.mean), math.exp(after.mean)
    if [r["timing"] for r in old] == [r["timing"] for r in new]:
        return Ratio(*times, None, False)
    variance = before.variance + after.variance
    freedom = before.freedom + after.freedom
    if len(old) != len(new):
        weights = sum(side.variance**2 / side.freedom for side in (before, after))
        freedom = variance**2 / weights if weights else math.inf
    quantile = repeats.quantile(freedom, CONFIDENCE)
    middle, reach = after.mean - before.mean, min(quantile * math.sqrt(variance), 50)
    interval = math.exp(middle - reach), math.exp(middle + reach)
    return Ratio(*times, interval, min(len(old), len(new)) == 1)


def spread(records: list[Record]) -> Spread:
    if records[1:]:
        return repeats.between([record["timing"] for record in records])
    record = records[0]
    timing = record["timing"]
    logs = [math.log(sample) for sample in timing["samples_s"] if sample > 0] or [0]
    middle = statistics.median(logs)  # one stalled sample must not hide a slowdown
    seen = _MAD_TO_DEVIATION * statistics.median(abs(log - middle) for log in logs)
    if record["device_kind"] != "gpu":
        least, assumed = ON_CPU, min(max(ON_CPU, OF_SAMPLES * seen), ON_BUSY_CPU)
    elif "clock" in timing or "mpi" in record or record["protocol"]["name"] == "batch":
        least = assumed = ON_CARD_BY_HOST
    else:
        least = assumed = ON_CARD
    inner = repeats.within(timing)
    if inner is None:
        inner = max(seen, 2 * least) ** 2 / len(logs)
    outer = assumed**2 + (ASSUMED_S / timing["kernel_s"]) ** 2
    return Spread(math.log(timing["kernel_s"]), inner + outer, math.inf)
