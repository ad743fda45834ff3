"""DSMC's part of the report: what each optimisation gains, and how the gas relaxes.

A ladder is a table of CUDA C backends in which each adds one optimisation to the one before. The
page calls each row a rung. Here "cell" means a benchmark's record, and not a cell of the gas's
grid.
"""

from collections.abc import Iterator
from typing import NamedTuple

from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from kernelwatt.records.key import group_by
from kernelwatt.records.report_context import ReportContext
from kernelwatt.records.schema import Record

LADDER_BACKENDS = ("cuda", "cuda_coalesced", "cuda_sorted", "cuda_metropolis", "cuda_tuned")
"""The ladder's backends in order: four that build on each other, and then the tuned one."""
MOMENT_STDEV = 0.75
"""The standard deviation of one particle's contribution to the fourth moment."""


class Lanes(NamedTuple):
    """The fraction of a warp's lanes that are active, as Nsight Compute measured it at size n."""

    n: int
    mean: float
    """The mean over the kernels, weighted by their time."""
    lowest: float


class LadderStep(NamedTuple):
    """One backend of the ladder, with its speed-ups over the one before it and over the first."""

    cell: Record
    gain: float | None
    verdict: str
    over_first: float
    lanes: Lanes | None


class Content(NamedTuple):
    """The content of report.html."""

    ladders: list[list[LadderStep]]
    relaxation: object | None
    """The plot of the gas's relaxation."""


def section(cells: list[Record], context: ReportContext) -> Content:
    """Return the ladders and the relaxation plot for one setting's ok cells."""
    with_curves = context.series([cell for cell in cells if "curves" in cell])
    largest = [own[-1] for own in with_curves.values()]
    plot = context.plot(lambda figure: _draw_relaxation(figure, largest, context), height_in=4)
    return Content(list(_ladders(cells, context)), plot if largest else None)


def _ladders(cells: list[Record], context: ReportContext) -> Iterator[list[LadderStep]]:
    """Yield a ladder for each device, at the size that most of its backends were measured at.

    If several sizes have equally many backends, the largest is used.
    """
    known = [cell for cell in cells if context.label(cell) in LADDER_BACKENDS]
    known = context.latest(known, lambda cell: (cell["device"], cell["backend"], cell["n"]))
    known.sort(key=lambda cell: (LADDER_BACKENDS.index(cell["backend"]), -cell["n"]))
    for own in group_by(known, lambda cell: cell["device"]).values():
        by_size = group_by(own, lambda cell: cell["n"]).values()
        steps = max(by_size, key=lambda same: (len(same), same[0]["n"]))
        if steps[1:] and any(cell["backend"] in LADDER_BACKENDS[1:-1] for cell in steps):
            by_backend = group_by(own, lambda cell: cell["backend"])
            yield [
                _step(cell, before, steps[0], _lanes(by_backend[cell["backend"]], context), context)
                for before, cell in zip([None, *steps], steps, strict=False)
            ]


def _step(
    cell: Record, before: Record | None, first: Record, lanes: Lanes | None, context: ReportContext
) -> LadderStep:
    seconds = cell["timing"]["kernel_s"]
    if before is None:
        return LadderStep(cell, None, "", 1, lanes)
    gain, over_first = (other["timing"]["kernel_s"] / seconds for other in (before, first))
    return LadderStep(cell, gain, _verdict(cell, before, context), over_first, lanes)


def _verdict(cell: Record, before: Record, context: ReportContext) -> str:
    is_atomic = cell["params"].get("gas") != "nitrogen"
    if is_atomic and (before["backend"], cell["backend"]) == ("cuda_sorted", "cuda_metropolis"):
        return "the same method, for atoms"
    if not (cell["timing"]["interval_s"] and before["timing"]["interval_s"]):
        return "too few samples to tell"
    faster, slower = sorted([cell, before], key=lambda record: record["timing"]["kernel_s"])
    if context.intervals_overlap(faster, slower):
        return "a tie"
    return "a gain" if faster is cell else "a loss"


def _lanes(cells: list[Record], context: ReportContext) -> Lanes | None:
    """Return the lane efficiency of the first cell whose profile has it for every kernel."""
    for profiled in filter(None, map(context.ncu_profile, cells)):
        kernels = profiled["profile"]["kernels"] if "profile" in profiled else []
        shares = [kernel.get("metrics", {}).get("lane_efficiency", 0) for kernel in kernels]
        times = [kernel["total_s"] or 0 for kernel in kernels]
        if kernels and all(shares) and all(times):
            mean = sum(a * b for a, b in zip(shares, times, strict=True)) / sum(times)
            return Lanes(profiled["n"], mean, min(shares))
    return None


def _draw_relaxation(figure: Figure, cells: list[Record], context: ReportContext) -> None:
    """Draw a panel for each curve. The cells share a setting, so they have the same curves."""
    theory = cells[0]["curves"]
    panels = figure.subplots(1, len(theory), squeeze=False)[0]
    for k, (axes, curve) in enumerate(zip(panels, theory, strict=True)):
        axes.plot(curve["times_s"], curve["theory"], color="black", linewidth=1, label="theory")
        if curve["name"] == "fourth_moment":
            sizes = [cell["n"] for cell in cells]
            for n, grey in {min(sizes): "0.93", max(sizes): "0.82"}.items():
                noise, name = 2 * MOMENT_STDEV / n**0.5, f"± 2 errors at n = {context.size(n)}"
                band = ([value + side for value in curve["theory"]] for side in (-noise, noise))
                axes.fill_between(curve["times_s"], *band, color=grey, label=name)
        for cell in cells:
            own, (colour, marker) = cell["curves"][k], context.style(cell["backend"])
            name = f"{context.label(cell)}, n = {context.size(cell['n'])}"
            look = {"color": colour, "marker": marker, "markersize": 4, "linestyle": "none"}
            axes.plot(own["times_s"], own["measured"], label=name, **look)
        title = curve["name"].replace("_", " ").capitalize()
        axes.set(title=", ".join(filter(None, (title, curve["unit"]))), xlabel="time")
        axes.xaxis.set_major_locator(MaxNLocator(4))
        axes.xaxis.set_major_formatter(FuncFormatter(lambda time, _: context.seconds(time)))
        axes.ticklabel_format(axis="y", useOffset=False)
        axes.grid(alpha=0.25)
    legend = panels[0].get_legend_handles_labels()
    figure.legend(*legend, loc="outside lower center", ncols=4, frameon=False)
