"""MPI against single cards, and against fewer ranks."""

from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from kernelwatt.analysis import teams
from kernelwatt.analysis.versus import Match, with_transfers_s
from kernelwatt.records.schema import Record
from kernelwatt.report import canvas, scales, units
from kernelwatt.report.styles import INK, dashes, style

_RATIOS = {
    "speed_up": "Speed-up of the card over MPI",
    "per_core": "Efficiency: speed-up ÷ the card's cores",
    "per_item": "Efficiency: speed-up ÷ n",
}


def mpi_against_gpu(match: Match) -> canvas.Drawing:
    def draw(figure: Figure) -> None:
        times, *others = figure.subplots(2, 2).flat
        ratios = dict(zip(_RATIOS, others, strict=True))
        seconds = [cell["timing"]["kernel_s"] for cell in match.mpi]
        _plot(times, match.mpi, "n", seconds, match.mpi[0]["backend"], label="MPI")
        has_cards = len({device for _, device in match.gpus}) > 1
        for (backend, device), series in match.gpus.items():
            label = f"{backend} on {device[:40]}" if has_cards else backend
            _plot(times, series, "n", [with_transfers_s(c) for c in series], backend, label=label)
            kernels = [cell["timing"]["kernel_s"] for cell in series]
            times.plot([float(c["n"]) for c in series], kernels, ":", color=style(backend).colour)
            duels = [duel for mpi in match.mpi if (duel := match.duel(mpi, (backend, device)))]
            for name, axes in ratios.items():
                if known := [duel for duel in duels if getattr(duel, name)]:
                    values = [getattr(duel, name) for duel in known]
                    _plot(axes, [duel.mpi for duel in known], "n", values, backend)
        sizes = [cell["n"] for series in (match.mpi, *match.gpus.values()) for cell in series]
        scales.by_size(times, "Kernel plus transfers, and kernel alone (dotted)", sizes)
        scales.in_seconds(times)
        ratios["speed_up"].axhline(1, color=INK, lw=0.8)
        for name, axes in ratios.items():
            if axes.lines:
                scales.by_size(axes, _RATIOS[name], (cell["n"] for cell in match.mpi))
                scales.in_ratios(axes)
            else:
                axes.set_axis_off()
        _legend(figure, times)

    return canvas.Drawing(draw, height_in=7.5)


def strong_scaling(scalings: list[list[teams.Step]]) -> canvas.Drawing | None:
    """None if no size was run with two counts of ranks."""
    lines = [steps for steps in scalings if len(steps) > 1]

    def draw(figure: Figure) -> None:
        gain, efficiency, talk = figure.subplots(1, 3)
        for index, steps in enumerate(lines):
            cells = [step.record for step in steps]
            backend, ls = cells[0]["backend"], dashes(index)
            label = f"{backend}, n = {units.size(cells[0]['n'])}"
            _plot(gain, cells, "ranks", [s.speed_up for s in steps], backend, ls=ls, label=label)
            _plot(efficiency, cells, "ranks", [s.efficiency for s in steps], backend, ls=ls)
            _plot(talk, cells, "ranks", [s.communicating for s in steps], backend, ls=ls)
        counts = [step.record["ranks"] for steps in lines for step in steps]
        scales.by_size(gain, "Speed-up", counts, "Ranks")
        scales.in_ratios(gain)
        for axes, title in ((efficiency, "Parallel efficiency"), (talk, "Time communicating")):
            scales.by_size(axes, title, counts, "Ranks")
            axes.set_ylim(0, max(1.05, axes.get_ylim()[1]))
            axes.yaxis.set_major_formatter(PercentFormatter(1))
        _legend(figure, gain)

    return canvas.Drawing(draw, height_in=4) if lines else None


def _plot(axes: Any, cells: list[Record], by: str, y: list[float], name: str, **look: Any) -> None:
    """A cell whose ranks had to share cores or cards gets a hollow marker."""
    colour, marker = style(name)
    x = [float(cell["n"] if by == "n" else cell["ranks"]) for cell in cells]
    axes.plot(x, y, color=colour, marker=marker, markersize=6, **look)
    for cell, *at in zip(cells, x, y, strict=True):
        if any(teams.doubts(cell)):
            axes.plot(*at, color=colour, marker=marker, markersize=6, markerfacecolor="white")


def _legend(figure: Figure, axes: Any) -> None:
    handles = axes.get_legend_handles_labels()
    figure.legend(*handles, loc="outside lower center", ncols=4, frameon=False)
