"""Plot one device's roofline: FLOP rate against arithmetic intensity, under its measured limits."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, NullFormatter

from kernelwatt.analysis import units
from kernelwatt.analysis.ceilings import LimitShare, needs
from kernelwatt.analysis.groups import rate
from kernelwatt.api.precisions import HALF_EPSILON
from kernelwatt.records.key import group_by
from kernelwatt.records.schema import Record
from kernelwatt.report.plots import canvas
from kernelwatt.report.plots.styles import INK, style

MAX_INTENSITY = 1000
"""In operations per byte. A cell above this hardly touches memory, and is drawn at this value."""


class Point(NamedTuple):
    """A cell's position on the roofline."""

    intensity: float
    flops_per_s: float


def point(cell: Record) -> Point | None:
    """Return the cell's position, or None if it does no floating-point arithmetic."""
    need = needs(cell)
    if need["flops"] <= 0:
        return None
    intensity = need["flops"] / max(need["read_bytes"] + need["written_bytes"], 1)
    return Point(min(intensity, MAX_INTENSITY), need["flops"] / cell["timing"]["kernel_s"])


def roofline(
    ceilings: Mapping[str, Record], cells: list[tuple[Record, LimitShare]]
) -> canvas.Plot | None:
    """Plot the roofline, or return None unless there is a bandwidth, a FLOP rate and a cell."""
    slopes = {name: rate(r) for name, r in ceilings.items() if name.endswith("bandwidth")}
    flats = {name: rate(r) for name, r in ceilings.items() if name.endswith("rate")}
    # No roof applies to f16 or bf16 arithmetic, so such a cell is drawn only if memory binds it.
    drawn = [(c, share) for c, share in cells if share.limit or c["precision"] not in HALF_EPSILON]
    placed = [(cell, at, limit_share) for cell, limit_share in drawn if (at := point(cell))]
    if not (slopes and flats and placed):
        return None

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        left = min(0.04, min(at.intensity for _, at, _ in placed) / 2)
        handles = _roofs(axes, slopes, flats, left)
        for backend, own in group_by(placed, lambda item: item[0]["backend"]).items():
            colour, marker = style(backend)
            fills = ["none" if limit_share.in_cache else colour for _, _, limit_share in own]
            x, y = zip(*(at for _, at, _ in own), strict=True)
            axes.scatter(x, y, s=45, marker=marker, facecolors=fills, edgecolors=colour, zorder=3)
            handles.append(Line2D([], [], color=colour, marker=marker, ls="", label=backend))
        columns = group_by(placed, lambda item: (item[0]["workload"], f"{item[1].intensity:.2g}"))
        for (workload, _), own in columns.items():
            lowest = min((at for _, at, _ in own), key=lambda at: at.flops_per_s)
            precisions = ", ".join(sorted({cell["precision"] for cell, _, _ in own}))
            where: Any = {"xytext": (0, -8), "textcoords": "offset points", "va": "top"}
            axes.annotate(f"{workload[:30]}\n{precisions}", lowest, ha="center", size=8, **where)
        _label(axes, left)
        figure.legend(handles=handles, loc="outside right upper", frameon=False)

    return canvas.Plot(draw)


def _roofs(axes: Any, slopes: dict[str, float], flats: dict[str, float], left: float) -> list[Any]:
    highest, steepest = max(flats.values()), max(slopes.values())
    lines = []
    for (name, bandwidth), dashes in zip(slopes.items(), ("-", "--", ":"), strict=False):
        x = np.array([left, highest / bandwidth])
        label = f"{name}, {units.prefixed(bandwidth, 'B/s', 3)}"
        lines += axes.plot(x, x * bandwidth, color=INK, ls=dashes, lw=1.2, label=label)
    for (name, flops), dashes in zip(flats.items(), ("-", "--", ":"), strict=False):
        label = f"{name}, {units.prefixed(flops, 'FLOP/s', 3)}"
        x = np.array([max(flops / steepest, left), 2 * MAX_INTENSITY])
        lines += axes.plot(x, [flops] * 2, color="#1c2026", ls=dashes, lw=1.8, label=label)
    return lines


def _label(axes: Any, left: float) -> None:
    axes.set(xscale="log", yscale="log", xlabel="Operations a byte of memory traffic")
    axes.set_xlim(left, 2 * MAX_INTENSITY)
    axes.set_ylim(bottom=axes.get_ylim()[0] / 3)  # room for the labels
    axes.grid(alpha=0.25)
    axes.xaxis.set_major_formatter(
        FuncFormatter(lambda x, _: f"{'≥ ' * int(x >= MAX_INTENSITY)}{x:g}")
    )
    axes.yaxis.set_major_formatter(FuncFormatter(lambda y, _: units.prefixed(y, "FLOP/s")))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_minor_formatter(NullFormatter())
