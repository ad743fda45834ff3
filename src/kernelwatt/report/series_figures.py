"""One backend's kernel time against n: between precisions, and between cards."""

from typing import Any

from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from kernelwatt.analysis import teams
from kernelwatt.analysis.cards import Contest
from kernelwatt.records.key import group_by
from kernelwatt.records.schema import Record
from kernelwatt.report import canvas, scales
from kernelwatt.report.styles import INK, dashes, style

MOST_PANELS = 6


def precisions(cells: list[Record]) -> canvas.Drawing | None:
    """Of one problem's ok cells on one device. None unless a backend has both at several sizes."""
    by_precision = group_by(cells, lambda cell: cell["precision"])
    single, double = (teams.series(by_precision.get(name, [])) for name in ("f32", "f64"))
    ratios = {key: _ratios(double[key], own) for key, own in single.items() if key in double}
    if not any(len(own) > 1 for own in ratios.values()):
        return None

    def draw(figure: Figure) -> None:
        times, ratio = figure.subplots(1, 2, sharex=True)
        for key, own in ratios.items():
            _line(times, single[key], key[0], label=key[0])
            _line(times, double[key], key[0], linestyle="--", markerfacecolor="white")
            colour, marker = style(key[0])
            ratio.plot(list(map(float, own)), list(own.values()), color=colour, marker=marker, ms=5)
        ratio.axhline(1, color=INK, lw=0.8)
        sizes = [cell["n"] for cell in cells]
        scales.by_size(times, "Kernel time in f32, and in f64 (dashed)", sizes)
        scales.by_size(ratio, "Time in f64 over time in f32", sizes)
        scales.in_seconds(times)
        figure.legend(loc="outside lower center", ncols=5, frameon=False)

    return canvas.Drawing(draw, height_in=4.5)


def between_cards(contest: Contest) -> canvas.Drawing | None:
    """A panel for each backend that has several sizes on two cards."""
    shown = [
        (backend, by_model)
        for backend, by_model in contest.series.items()
        if sum(len(own) > 1 for own in by_model.values()) > 1
    ][:MOST_PANELS]
    models = list(dict.fromkeys(model for _, by_model in shown for model in by_model))
    rows = -(-len(shown) // 3)

    def draw(figure: Figure) -> None:
        columns = -(-len(shown) // rows)
        panels = list(figure.subplots(rows, columns, sharey=True, squeeze=False).flat)
        for axes, (backend, by_model) in zip(panels, shown, strict=False):
            for model, series in by_model.items():
                _line(axes, series, backend, linestyle=dashes(models.index(model)))
            sizes = (cell["n"] for series in by_model.values() for cell in series)
            scales.by_size(axes, backend, sizes, most=5)
        for axes in panels[len(shown) :]:
            axes.set_axis_off()
        scales.in_seconds(panels[0])
        keys = [Line2D([], [], color=INK, ls=dashes(k), label=m[:40]) for k, m in enumerate(models)]
        figure.legend(handles=keys, loc="outside lower center", ncols=3, frameon=False)

    return canvas.Drawing(draw, height_in=0.8 + 3 * rows) if shown else None


def _ratios(above: list[Record], below: list[Record]) -> dict[int, float]:
    seconds = {cell["n"]: cell["timing"]["kernel_s"] for cell in below}
    return {c["n"]: c["timing"]["kernel_s"] / seconds[c["n"]] for c in above if c["n"] in seconds}


def _line(axes: Any, series: list[Record], backend: str, **look: Any) -> None:
    colour, marker = style(backend)
    x, y = zip(*((float(cell["n"]), cell["timing"]["kernel_s"]) for cell in series), strict=True)
    axes.plot(x, y, color=colour, marker=marker, markersize=5, **look)
