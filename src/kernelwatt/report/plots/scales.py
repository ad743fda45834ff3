"""Choose the range and the ticks of an axis."""

import math
import textwrap
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from matplotlib.ticker import MaxNLocator

from kernelwatt.analysis import units
from kernelwatt.report import formats
from kernelwatt.report.plots.plot import Axis, Line
from kernelwatt.text import printable

MAX_TICKS, MAX_CATEGORIES, MAX_TICK_LENGTH = 6, 12, 26
MARGIN = 0.06
"""The share of an axis that is left free at each end."""
MIN_RATIO = 1.5
"""A logarithmic axis spans at least this ratio, so that noise does not look like a trend."""
MAX_INTERVAL_RATIO = 10
"""An interval widens a logarithmic axis by at most this ratio. A wider one is cut off."""


class Scale(NamedTuple):
    """The ends of an axis, and its ticks with their labels."""

    low: float
    high: float
    ticks: dict[float, str]
    is_log: bool = False

    def fraction(self, value: float) -> float:
        """Return how far along the axis a value lies, from 0 to 1."""
        if not self.is_log:
            found = (value - self.low) / (self.high - self.low)
        else:
            found = math.log(max(value / self.low, 1)) / math.log(self.high / self.low)
        return min(max(found, 0), 1)


def shortened(text: str, length: int) -> str:
    """Return the text on one line, cut off at this length."""
    return units.shortened(printable(text), length)


def x_scale(axis: Axis, lines: Iterable[Line], is_sideways: bool) -> Scale:
    """Return the scale of an x axis. Sizes and counts get a tick each, if there are few."""
    if count := len(axis.categories):
        step = 1 if is_sideways else -(-count // MAX_CATEGORIES)
        ticks = {
            float(k): _category(axis.categories[k], is_sideways) for k in range(0, count, step)
        }
        return Scale(-0.5, count - 0.5, ticks)
    values = sorted({point.x for line in lines for point in line.points})
    scale = _scale(axis, values)
    if axis.format is formats.SIZE and axis.is_log and len(values) <= MAX_TICKS + 1:
        room = (scale.high / scale.low) ** 0.12
        apart = [x for x, following in pairwise(values) if following >= x * room]
        return scale._replace(ticks={x: axis.text(x) for x in (*apart, values[-1])})
    return scale


def y_scale(axis: Axis, lines: Iterable[Line]) -> Scale:
    """Return the scale of a y axis, which covers the points' intervals too."""
    values = []
    for point in (point for line in lines for point in line.points):
        low, high = point.interval or (point.y, point.y)
        if axis.is_log:
            low = max(low, point.y / MAX_INTERVAL_RATIO)
            high = min(high, point.y * MAX_INTERVAL_RATIO)
        values += [low, point.y, high]
    return _scale(axis, values)


def _category(name: str, is_sideways: bool) -> str:
    """Return a category's label. One at the side may take two lines."""
    text = printable(name).replace(" = ", "=")
    if not is_sideways or len(text) <= MAX_TICK_LENGTH:
        return shortened(text, MAX_TICK_LENGTH)
    first, *rest = textwrap.wrap(text, MAX_TICK_LENGTH) or [""]
    return f"{first}\n{shortened(' '.join(rest), MAX_TICK_LENGTH)}"


def _scale(axis: Axis, values: list[float]) -> Scale:
    values = [float(v) for v in (*values, *axis.spans) if v > 0 or not axis.is_log] or [1]
    low, high = min(values), max(values)
    if axis.is_log:
        margin = max((high / low) ** MARGIN, math.sqrt(MIN_RATIO * low / high))
        low, high = low / margin, high * margin
        ticks = _log_ticks(low, high)
    else:
        margin = MARGIN * ((high - low) or abs(high) or 1)
        low, high = low - margin, high + margin
        ticks = _even_ticks(low, high)
    if axis.format is formats.SIZE:
        ticks = [tick for tick in ticks if tick >= 1 and float(tick).is_integer()]
    return Scale(
        low, high, {t: shortened(_tick_text(axis, t), MAX_TICK_LENGTH) for t in ticks}, axis.is_log
    )


def _tick_text(axis: Axis, tick: float) -> str:
    if axis.format is formats.RATIO:
        return f"{tick:,.10g}×" if 1e-3 <= tick < 1e6 else f"{tick:.0e}×"
    return f"{100 * tick:g}%" if axis.format is formats.PERCENT else axis.text(tick)


def _log_ticks(low: float, high: float) -> list[float]:
    def candidates() -> Iterator[list[float]]:
        powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
        for multiples in ((1, 2, 5), (1, 3)):
            yield [float(f"{multiple}e{power}") for power in powers for multiple in multiples]
        for step in range(1, len(powers) + 1):
            yield [float(f"1e{power}") for power in powers if power % step == 0]

    inside = ([tick for tick in own if low <= tick <= high] for own in candidates())
    ticks = next(own for own in inside if len(own) <= MAX_TICKS)
    return ticks if ticks[2:] or high > 10 * low else _even_ticks(low, high)


def _even_ticks(low: float, high: float) -> list[float]:
    ticks = MaxNLocator(MAX_TICKS - 1, steps=[1, 2, 5, 10]).tick_values(low, high)
    return [float(f"{tick:.12g}") + 0.0 for tick in ticks if low <= tick <= high]
