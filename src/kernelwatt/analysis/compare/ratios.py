"""The ratio of two kernel times, its 99% interval and its verdict. See docs/guides/comparing.md."""

import math
from typing import NamedTuple

from kernelwatt.analysis.uncertainty import spread, t_quantile
from kernelwatt.records.schema import Record

CONFIDENCE = 0.99
"""The confidence level of a ratio's interval.

It is higher than the report's 95%, because one false alarm in any cell fails the whole comparison.
"""
SAME_WITHIN = 0.03
"""Two times that differ by less than this fraction count as the same."""


class Ratio(NamedTuple):
    """The ratio of a cell's new kernel time to its old one."""

    old_s: float
    new_s: float
    interval: tuple[float, float] | None
    """The 99% interval, or None if both bundles hold the very same measurement."""
    is_assumed: bool
    """Whether either time comes from one process, so the spread between processes is assumed."""

    @property
    def value(self) -> float:
        return self.new_s / self.old_s

    def verdict(self, threshold: float) -> str:
        """Return "slower", "faster", "same" or "unclear"."""
        band = 1 + min(threshold, SAME_WITHIN)
        low, high = self.interval or (1, 1)
        if low > 1 and self.value > band:
            return "slower"
        if high < 1 and self.value < 1 / band:
            return "faster"
        return "same" if 1 / band <= low <= high <= band else "unclear"

    def is_regression(self, threshold: float) -> bool:
        """Return whether the cell is significantly slower, and by more than `threshold`."""
        return self.verdict(threshold) == "slower" and self.value > 1 + threshold


def ratio(old: list[Record], new: list[Record]) -> Ratio:
    """Compare one cell's old and new ok repeats, with a t interval on the logarithms."""
    before, after = spread(old), spread(new)
    times = math.exp(before.mean), math.exp(after.mean)
    if [r["timing"] for r in old] == [r["timing"] for r in new]:
        return Ratio(*times, None, False)
    variance = before.variance + after.variance
    degrees_of_freedom = before.degrees_of_freedom + after.degrees_of_freedom
    if len(old) != len(new):
        weights = sum(one.variance**2 / one.degrees_of_freedom for one in (before, after))
        degrees_of_freedom = variance**2 / weights if weights else math.inf
    quantile = t_quantile(degrees_of_freedom, CONFIDENCE)
    middle, half_width = after.mean - before.mean, min(quantile * math.sqrt(variance), 50)
    interval = math.exp(middle - half_width), math.exp(middle + half_width)
    return Ratio(*times, interval, min(len(old), len(new)) == 1)
