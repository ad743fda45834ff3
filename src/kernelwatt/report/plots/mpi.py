"""Plot MPI against single GPUs, and its scaling with the number of ranks."""

import math
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from kernelwatt.analysis import mpi, units
from kernelwatt.analysis.groups import with_transfers_s
from kernelwatt.analysis.mpi_vs_gpu import MpiComparison
from kernelwatt.records.schema import Record
from kernelwatt.report.plots import canvas, scales
from kernelwatt.report.plots.styles import INK, dashes, style

_RATIOS = {
    "speed_up": "Speed-up of the GPU over MPI",
    "per_core": "Efficiency: speed-up ÷ the GPU's cores",
    "speed_up_per_n": "Efficiency: speed-up ÷ n",
}


def mpi_against_gpu(comparison: MpiComparison) -> canvas.Plot:
    """Plot MPI's and the GPUs' times against n, with the speed-up and the two efficiencies."""

    def draw(figure: Figure) -> None:
        times, *others = figure.subplots(2, 2).flat
        ratios = dict(zip(_RATIOS, others, strict=True))
        seconds = [cell["timing"]["kernel_s"] for cell in comparison.mpi]
        _plot(times, comparison.mpi, "n", seconds, comparison.mpi[0]["backend"], label="MPI")
        has_several_gpus = len({device for _, device in comparison.gpus}) > 1
        for (backend, device), series in comparison.gpus.items():
            label = f"{backend} on {device[:40]}" if has_several_gpus else backend
            _plot(times, series, "n", [with_transfers_s(c) for c in series], backend, label=label)
            kernels = [cell["timing"]["kernel_s"] for cell in series]
            times.plot([float(c["n"]) for c in series], kernels, ":", color=style(backend).colour)
            pairs = [
                pair
                for cell in comparison.mpi
                if (pair := comparison.pair(cell, (backend, device)))
            ]
            for name, axes in ratios.items():
                if known := [pair for pair in pairs if getattr(pair, name)]:
                    values = [getattr(pair, name) for pair in known]
                    _plot(axes, [pair.mpi for pair in known], "n", values, backend)
        sizes = [
            cell["n"] for series in (comparison.mpi, *comparison.gpus.values()) for cell in series
        ]
        scales.size_axis(times, "Kernel plus transfers, and kernel alone (dotted)", sizes)
        scales.seconds_axis(times)
        ratios["speed_up"].axhline(1, color=INK, lw=0.8)
        for name, axes in ratios.items():
            if axes.lines:
                scales.size_axis(axes, _RATIOS[name], (cell["n"] for cell in comparison.mpi))
                scales.ratio_axis(axes)
            else:
                axes.set_axis_off()
        _legend(figure, times)

    return canvas.Plot(draw, height_in=7.5)


def strong_scaling(scalings: list[list[mpi.ScalingStep]]) -> canvas.Plot | None:
    """Plot the scaling over ranks, or return None if no size was run with two rank counts."""
    lines = [steps for steps in scalings if len(steps) > 1]

    def draw(figure: Figure) -> None:
        gain, efficiency, communication = figure.subplots(1, 3)
        for index, steps in enumerate(lines):
            cells = [step.record for step in steps]
            backend, ls = cells[0]["backend"], dashes(index)
            label = f"{mpi.label_without_ranks(cells[0])}, n = {units.size(cells[0]['n'])}"
            _plot(gain, cells, "ranks", [s.speed_up for s in steps], backend, ls=ls, label=label)
            _plot(efficiency, cells, "ranks", [s.efficiency for s in steps], backend, ls=ls)
            _plot(communication, cells, "ranks", [s.communicating for s in steps], backend, ls=ls)
        counts = [step.record["ranks"] for steps in lines for step in steps]
        scales.size_axis(gain, "Speed-up", counts, "Ranks")
        scales.ratio_axis(gain)
        for axes, title in (
            (efficiency, "Parallel efficiency"),
            (communication, "Time communicating"),
        ):
            scales.size_axis(axes, title, counts, "Ranks")
            axes.set_ylim(0, max(1.05, axes.get_ylim()[1]))
            axes.yaxis.set_major_formatter(PercentFormatter(1))
        _legend(figure, gain)

    return canvas.Plot(draw, height_in=4) if lines else None


def _plot(axes: Any, cells: list[Record], by: str, y: list[float], name: str, **look: Any) -> None:
    """Draw one line. A cell whose ranks had to share cores or GPUs gets a hollow marker."""
    colour, marker = style(name)
    x = [float(cell["n"] if by == "n" else cell["ranks"]) for cell in cells]
    axes.plot(x, y, color=colour, marker=marker, markersize=6, **look)
    for cell, *at in zip(cells, x, y, strict=True):
        if any(mpi.warnings(cell)):
            axes.plot(*at, color=colour, marker=marker, markersize=6, markerfacecolor="white")


def _legend(figure: Figure, axes: Any) -> None:
    handles = axes.get_legend_handles_labels()
    figure.legend(*handles, loc="outside lower center", ncols=4, frameon=False)


def opacity(series: list[Record], cells: list[Record]) -> float:
    """Return a line's opacity among these cells. An MPI series is paler with fewer ranks."""
    if "mpi" not in series[0]:
        return 1.0
    max_ranks = max(cell["ranks"] for cell in cells)
    return 0.2 + 0.8 * math.log(2 * series[-1]["ranks"], 2 * max_ranks)
