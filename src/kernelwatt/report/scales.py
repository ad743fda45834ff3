"""Logarithmic axes, labelled as the report's tables are."""

from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import Any

from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from kernelwatt.report import units


def by_size(axes: Any, title: str, sizes: Iterable[int], name: str = "n", most: int = 7) -> None:
    """Up to `most` sizes get a tick each, but for one that would touch the next."""
    axes.set(xscale="log", title=title, xlabel=name)
    axes.grid(alpha=0.25)
    if len(ticks := sorted(set(sizes))) <= most:
        room = (ticks[-1] / ticks[0]) ** 0.1
        apart = [n for n, following in pairwise(ticks) if following >= n * room]
        axes.set_xticks([float(n) for n in (*apart, ticks[-1])])
    axes.xaxis.set_major_formatter(FuncFormatter(lambda n, _: units.size(max(round(n), 1))))
    axes.xaxis.set_minor_locator(NullLocator())  # ticks take most of the time to draw


def in_seconds(axes: Any) -> None:
    in_units(axes, units.seconds)


def in_counts(axes: Any) -> None:
    in_units(axes, lambda count: units.prefixed(count, ""))


def in_ratios(axes: Any) -> None:
    in_units(axes, lambda ratio: f"{ratio:g}")


def in_units(axes: Any, text: Callable[[float], str]) -> None:
    axes.set(yscale="log")
    formatter = FuncFormatter(lambda value, _: text(value))
    axes.yaxis.set_major_formatter(formatter)
    low, high = axes.get_ylim()
    if high / low >= 12:
        axes.yaxis.set_minor_locator(LogLocator(subs=(2, 5)) if high / low < 200 else NullLocator())
    axes.yaxis.set_minor_formatter(formatter)
