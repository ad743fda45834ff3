"""Logarithmic axes, with numbers formatted as in the report's tables."""

from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import Any

from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from kernelwatt.analysis import units


def size_axis(
    axes: Any, title: str, sizes: Iterable[int], name: str = "n", max_ticks: int = 7
) -> None:
    """Give the axes a title and a logarithmic x axis of sizes.

    With up to `max_ticks` sizes, each gets a tick unless its label would touch the next.
    """
    axes.set(xscale="log", title=title, xlabel=name)
    axes.grid(alpha=0.25)
    if len(ticks := sorted(set(sizes))) <= max_ticks:
        room = (ticks[-1] / ticks[0]) ** 0.1
        apart = [n for n, following in pairwise(ticks) if following >= n * room]
        axes.set_xticks([float(n) for n in (*apart, ticks[-1])])
    axes.xaxis.set_major_formatter(FuncFormatter(lambda n, _: units.size(max(round(n), 1))))
    axes.xaxis.set_minor_locator(NullLocator())  # ticks take most of the time to draw


def seconds_axis(axes: Any) -> None:
    """Make the y axis a logarithmic axis of times."""
    log_axis(axes, units.seconds)


def count_axis(axes: Any) -> None:
    """Make the y axis a logarithmic axis of counts with SI prefixes."""
    log_axis(axes, lambda count: units.prefixed(count, ""))


def ratio_axis(axes: Any) -> None:
    """Make the y axis a logarithmic axis of plain numbers."""
    log_axis(axes, lambda ratio: f"{ratio:g}")


def log_axis(axes: Any, text: Callable[[float], str]) -> None:
    """Make the y axis logarithmic, with `text` formatting its ticks."""
    axes.set(yscale="log")
    formatter = FuncFormatter(lambda value, _: text(value))
    axes.yaxis.set_major_formatter(formatter)
    low, high = axes.get_ylim()
    if high / low >= 12:
        axes.yaxis.set_minor_locator(LogLocator(subs=(2, 5)) if high / low < 200 else NullLocator())
    axes.yaxis.set_minor_formatter(formatter)
