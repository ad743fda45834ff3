"""Plot the speed-up and the parallel efficiency against the number of ranks or threads."""

from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from kernelwatt.analysis import units
from kernelwatt.analysis.scaling import Scaling
from kernelwatt.report.plots import canvas, scales
from kernelwatt.report.plots.mpi import legend, line
from kernelwatt.report.plots.styles import INK, dashes, style

_TITLES = {
    "speed_up": "Speed-up",
    "efficiency": "Parallel efficiency",
    "communicating": "Time communicating",
}


def strong_scaling(scalings: list[Scaling]) -> canvas.Plot | None:
    """Plot scalings over one axis, or return None if none of them has two counts."""
    lines = [scaling for scaling in scalings if scaling.steps[1:]]
    steps = [step for scaling in lines for step in scaling.steps]
    quantities = ["speed_up", "efficiency"]
    if any(step.communicating is not None for step in steps) and lines[0].axis == "ranks":
        quantities.append("communicating")

    def draw(figure: Figure) -> None:
        panels = dict(zip(quantities, figure.subplots(1, len(quantities)), strict=True))
        for index, scaling in enumerate(lines):
            backends = [one.steps[0].record["backend"] for one in lines[: index + 1]]
            look = {"ls": dashes(backends.count(backends[-1]) - 1), "label": _name(scaling, lines)}
            for quantity, axes in panels.items():
                _draw(axes, scaling, quantity, look)
        for low in sorted({scaling.steps[0].workers for scaling in lines}):
            high = max(one.steps[-1].workers for one in lines if one.steps[0].workers == low)
            name = "ideal" if low == min(step.workers for step in steps) else None
            panels["speed_up"].plot([low, high], [1, high / low], c=INK, lw=0.8, label=name)
        for quantity, axes in panels.items():
            counts = (step.workers for step in steps)
            scales.size_axis(axes, _TITLES[quantity], counts, lines[0].axis.capitalize(), 12)
            if quantity == "speed_up":
                scales.ratio_axis(axes)
            else:
                axes.set_ylim(0, max(1.05, axes.get_ylim()[1]))
                axes.yaxis.set_major_formatter(PercentFormatter(1))
        legend(figure, panels["speed_up"])

    return canvas.Plot(draw, height_in=4) if lines else None


def _name(scaling: Scaling, lines: list[Scaling]) -> str:
    first = scaling.steps[0]
    has_several_devices = len({one.steps[0].record["device"] for one in lines}) > 1
    device = f" on {first.record['device'][:40]}" if has_several_devices else ""
    baseline = f", from {scaling.baseline}" if first.workers > 1 else ""
    return f"{scaling.label}{device}, n = {units.size(first.record['n'])}{baseline}"


def _draw(axes: Any, scaling: Scaling, quantity: str, look: dict[str, Any]) -> None:
    steps = [step for step in scaling.steps if getattr(step, quantity) is not None]
    cells, values = [step.record for step in steps], [getattr(step, quantity) for step in steps]
    line(axes, cells, [step.workers for step in steps], values, scaling.label, **look)
    for step in steps:
        if ends := getattr(step, f"{quantity}_interval", None):
            axes.plot([step.workers] * 2, ends, "_-", color=style(scaling.label).colour, lw=0.8)
