"""Plot MPI against single GPUs."""

from typing import Any

from matplotlib.figure import Figure

from kernelwatt.analysis import mpi
from kernelwatt.analysis.groups import with_transfers_s
from kernelwatt.analysis.mpi_vs_gpu import MpiComparison
from kernelwatt.records.schema import Record
from kernelwatt.report.plots import canvas, scales
from kernelwatt.report.plots.styles import INK, style

LEGEND_CHARACTERS = 130
"""About this many fit across a figure."""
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
        _against_n(times, comparison.mpi, seconds, comparison.mpi[0]["backend"], label="MPI")
        has_several_gpus = len({device for _, device in comparison.gpus}) > 1
        for (backend, device), series in comparison.gpus.items():
            label = f"{backend} on {device[:40]}" if has_several_gpus else backend
            _against_n(times, series, [with_transfers_s(c) for c in series], backend, label=label)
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
                    _against_n(axes, [pair.mpi for pair in known], values, backend)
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
        legend(figure, times)

    return canvas.Plot(draw, height_in=7.5)


def _against_n(axes: Any, cells: list[Record], y: list[float], name: str, **look: Any) -> None:
    line(axes, cells, [float(cell["n"]) for cell in cells], y, name, **look)


def line(
    axes: Any, cells: list[Record], x: list[float], y: list[float], name: str, **look: Any
) -> None:
    """Draw one line. A cell whose ranks had to share cores or GPUs gets a hollow marker."""
    colour, marker = style(name)
    axes.plot(x, y, color=colour, marker=marker, markersize=6, **look)
    for cell, *at in zip(cells, x, y, strict=True):
        if any(mpi.warnings(cell)):
            axes.plot(*at, color=colour, marker=marker, markersize=6, markerfacecolor="white")


def legend(figure: Figure, axes: Any) -> None:
    """Put the legend of one panel under the whole figure."""
    handles, labels = axes.get_legend_handles_labels()
    columns = min(max(LEGEND_CHARACTERS // (max(map(len, labels)) + 10), 1), 4)
    look: Any = {"loc": "outside lower center", "frameon": False, "handlelength": 4}
    figure.legend(handles, labels, ncols=columns, **look)
