"""Plot each backend's kernel time against n, to compare precisions or GPU models."""

from typing import Any

from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from kernelwatt.analysis import mpi
from kernelwatt.analysis.gpus import GpuComparison
from kernelwatt.records.key import group_by
from kernelwatt.records.schema import Record
from kernelwatt.report.plots import canvas, scales
from kernelwatt.report.plots.styles import INK, dashes, opacity, style

MAX_PANELS = 6


def precisions(cells: list[Record]) -> canvas.Plot | None:
    """Plot f32 against f64 for one problem's ok cells on one device.

    Return None unless some backend has both precisions at several sizes.
    """
    by_precision = group_by(cells, lambda cell: cell["precision"])
    single, double = (mpi.series(by_precision.get(name, [])) for name in ("f32", "f64"))
    ratios = {key: _ratios(double[key], own) for key, own in single.items() if key in double}
    if not any(len(own) > 1 for own in ratios.values()):
        return None

    def draw(figure: Figure) -> None:
        times, ratio = figure.subplots(1, 2, sharex=True)
        for key, own in ratios.items():
            (colour, marker), alpha = style(key[0]), opacity(single[key], cells)
            _line(times, single[key], key[0], alpha=alpha, label=key[0])
            _line(times, double[key], key[0], alpha=alpha, linestyle="--", markerfacecolor="white")
            look = {"color": colour, "marker": marker, "ms": 5, "alpha": alpha}
            ratio.plot(list(map(float, own)), list(own.values()), **look)
        ratio.axhline(1, color=INK, lw=0.8)
        sizes = [cell["n"] for cell in cells]
        scales.size_axis(times, "Kernel time in f32, and in f64 (dashed)", sizes)
        scales.size_axis(ratio, "Time in f64 over time in f32", sizes)
        scales.seconds_axis(times)
        figure.legend(loc="outside lower center", ncols=5, frameon=False)

    return canvas.Plot(draw, height_in=4.5)


def between_gpus(comparison: GpuComparison) -> canvas.Plot | None:
    """Plot a panel for each backend with several sizes on two GPUs, or return None if none has."""
    shown = [
        (backend, by_model)
        for backend, by_model in comparison.series.items()
        if sum(len(own) > 1 for own in by_model.values()) > 1
    ][:MAX_PANELS]
    models = list(dict.fromkeys(model for _, by_model in shown for model in by_model))
    rows = -(-len(shown) // 3)

    def draw(figure: Figure) -> None:
        columns = -(-len(shown) // rows)
        panels = list(figure.subplots(rows, columns, sharey=True, squeeze=False).flat)
        for axes, (backend, by_model) in zip(panels, shown, strict=False):
            for model, series in by_model.items():
                _line(axes, series, backend, linestyle=dashes(models.index(model)))
            sizes = (cell["n"] for series in by_model.values() for cell in series)
            scales.size_axis(axes, backend, sizes, max_ticks=5)
        for axes in panels[len(shown) :]:
            axes.set_axis_off()
        scales.seconds_axis(panels[0])
        keys = [Line2D([], [], color=INK, ls=dashes(k), label=m[:40]) for k, m in enumerate(models)]
        figure.legend(handles=keys, loc="outside lower center", ncols=3, frameon=False)

    return canvas.Plot(draw, height_in=0.8 + 3 * rows) if shown else None


def _ratios(above: list[Record], below: list[Record]) -> dict[int, float]:
    seconds = {cell["n"]: cell["timing"]["kernel_s"] for cell in below}
    return {c["n"]: c["timing"]["kernel_s"] / seconds[c["n"]] for c in above if c["n"] in seconds}


def _line(axes: Any, series: list[Record], backend: str, **look: Any) -> None:
    colour, marker = style(backend)
    x, y = zip(*((float(cell["n"]), cell["timing"]["kernel_s"]) for cell in series), strict=True)
    axes.plot(x, y, color=colour, marker=marker, markersize=5, **look)
