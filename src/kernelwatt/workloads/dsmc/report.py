"""DSMC's part of the report: what each optimisation gains, and how the gas relaxes.

A ladder is a table of CUDA C backends in which each adds one optimisation to the one before. The
page calls each row a rung. Here "cell" means a benchmark's record, and not a cell of the gas's
grid.
"""

from collections.abc import Iterator

from kernelwatt.records.key import Axes, group_by
from kernelwatt.records.schema import Curve, Record
from kernelwatt.records.section_writer import SectionWriter

LADDER_BACKENDS = ("cuda", "cuda_coalesced", "cuda_sorted", "cuda_metropolis", "cuda_tuned")
"""The ladder's backends in order: four that build on each other, and then the tuned one."""
MOMENT_STDEV = 0.75
"""The standard deviation of one particle's contribution to the fourth moment."""
_UNITS = {"Over the rung before": "×", "Lane efficiency": "%", "Lowest": "%"}


def section(cells: list[Record], report: SectionWriter) -> None:
    """Add a ladder for each device, and the plot of the gas's relaxation."""
    known = [c for c in cells if c["backend"] in LADDER_BACKENDS and not Axes.of(c).non_default()]
    known.sort(key=lambda cell: (LADDER_BACKENDS.index(cell["backend"]), -cell["n"]))
    for own in group_by(known, lambda cell: cell["device"]).values():
        _add_ladder(own, report)
    with_curves = sorted((cell for cell in cells if "curves" in cell), key=lambda cell: cell["n"])
    series = group_by(with_curves, lambda cell: (cell["backend"], Axes.of(cell), cell["device"]))
    if largest := [own[-1] for own in series.values()]:
        _add_relaxation(largest, report)


def _add_ladder(cells: list[Record], report: SectionWriter) -> None:
    """Add one device's ladder, at the largest of the sizes that have the most backends."""
    by_size = group_by(cells, lambda cell: cell["n"]).values()
    first, *others = rungs = max(by_size, key=lambda same: (len(same), same[0]["n"]))
    if not others or not any(cell["backend"] in LADDER_BACKENDS[1:-1] for cell in rungs):
        return
    over_first = f"Over {first['backend']}"
    rows = [
        {
            "Rung": cell,
            "Over the rung before": before and _speed_up(cell, before),
            "Outcome": before and _outcome(cell, before, report),
            over_first: _speed_up(cell, first),
            **_lanes([other for other in cells if other["backend"] == cell["backend"]], report),
        }
        for before, cell in zip([None, *rungs], rungs, strict=False)
    ]
    title = f"The ladder of optimisations on {first['device']} at n = {first['n']:,}"
    name = f"ladder {first['device']} {first['n']}"
    report.table(name, title, rows, units=_UNITS | {over_first: "×"})
    report.text(
        "Each rung adds one idea, but cuda_tuned is a design of its own: judge it against the best"
        " of the others. Lane efficiency is the share of a warp's lanes that work, by ncu: the mean"
        " over the kernels by their time, and the lowest kernel's."
    )


def _speed_up(cell: Record, other: Record) -> float:
    return other["timing"]["kernel_s"] / cell["timing"]["kernel_s"]


def _outcome(cell: Record, before: Record, report: SectionWriter) -> str:
    is_atomic = cell["params"].get("gas") != "nitrogen"
    if is_atomic and (before["backend"], cell["backend"]) == ("cuda_sorted", "cuda_metropolis"):
        return "the same method, for atoms"
    if report.tied(cell, before):
        return "a tie"
    return "a gain" if _speed_up(cell, before) > 1 else "a loss"


def _lanes(cells: list[Record], report: SectionWriter) -> dict[str, float | None]:
    """Return the lane efficiency of the first cell whose profile has it for every kernel."""
    for profiled in filter(None, map(report.ncu_profile, cells)):
        kernels = profiled["profile"]["kernels"] if "profile" in profiled else []
        shares = [kernel.get("metrics", {}).get("lane_efficiency", 0) for kernel in kernels]
        times = [kernel["total_s"] or 0 for kernel in kernels]
        if kernels and all(shares) and all(times):
            mean = sum(a * b for a, b in zip(shares, times, strict=True)) / sum(times)
            return {"Lane efficiency": mean, "Lowest": min(shares), "Profiled at n": profiled["n"]}
    return dict.fromkeys(["Lane efficiency", "Lowest", "Profiled at n"])


def _add_relaxation(cells: list[Record], report: SectionWriter) -> None:
    """Add a panel for each curve. The cells share a setting, so they have the same curves."""
    curves, n = cells[0]["curves"], min(cell["n"] for cell in cells)
    rows = [row for curve in curves for row in _theory(curve, n)]
    rows += [
        {"Backend": cell, "time": time, _heading(curve): value}
        for cell in cells
        for curve in cell["curves"]
        for time, value in zip(curve["times_s"], curve["measured"], strict=False)
    ]
    report.plot(
        "relaxation",
        "Relaxation against theory",
        rows,
        x="time",
        y=list(map(_heading, curves)),
        series="Backend",
        units={"time": "s"} | {_heading(curve): curve["unit"] for curve in curves},
    )
    report.text(
        "Each backend is drawn at its largest n. All start from the same particles at one n, so"
        " they share the start's noise. Any band spans two standard errors on each side, at n ="
        f" {n:,}."
    )


def _theory(curve: Curve, n: int) -> Iterator[dict[str, object]]:
    noise = 2 * MOMENT_STDEV / n**0.5
    for time, value in zip(curve["times_s"], curve["theory"], strict=False):
        shown = (value, value - noise, value + noise) if curve["name"] == "fourth_moment" else value
        yield {"Backend": "theory", "time": time, _heading(curve): shown}


def _heading(curve: Curve) -> str:
    return curve["name"].replace("_", " ").capitalize()
