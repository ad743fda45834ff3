"""Plot a pass's phases against n, as timed with and without synchronising the GPU."""

from matplotlib.figure import Figure

from kernelwatt.analysis.groups import label
from kernelwatt.records.schema import Record, Timing
from kernelwatt.report.plots import canvas, scales
from kernelwatt.report.plots.styles import PHASES

_LINES = {
    "allocate": (PHASES["allocate"], "o", "-"),
    "upload": (PHASES["upload"], "s", "-"),
    "enqueue": ("#117733", "^", ":"),
    "kernel": (PHASES["run"], "D", "-"),
    "free": ("#CC3311", "x", "-"),
}


def phases_against_n(all_series: list[list[Record]]) -> canvas.Plot | None:
    """Plot the phases' times against n, with a row of two panels for each backend and device.

    The left panel's times were taken with synchronisation, and the right panel's without. A series
    with only one size is left out. Return None if that leaves none.
    """
    rows = [series for series in all_series if len(series) > 1]

    def draw(figure: Figure) -> None:
        grid = figure.subplots(len(rows), 2, sharex=True, sharey=True, squeeze=False)
        for series, (left, right) in zip(rows, grid, strict=True):
            who = f"{label(series[0])} on {series[0]['device'][:24]}"
            for axes, seen_by, title in (
                (left, _synchronised, who),
                (right, _unsynchronised, "Unsynchronised"),
            ):
                seen = [seen_by(cell["timing"]) for cell in series]
                for name, (colour, marker, dashes) in _LINES.items():
                    if any(times := [one.get(name) or None for one in seen]):
                        look = {"color": colour, "marker": marker, "ls": dashes, "ms": 4}
                        axes.plot([float(c["n"]) for c in series], times, label=name, **look)
                sizes = (cell["n"] for row in rows for cell in row)
                scales.size_axis(axes, title, sizes)
        for axes in grid.flat:
            scales.seconds_axis(axes)
            axes.label_outer()
        handles = grid[0, 0].get_legend_handles_labels()
        figure.legend(*handles, loc="outside upper center", ncols=len(_LINES), frameon=False)

    return canvas.Plot(draw, height_in=0.8 + 2.1 * len(rows)) if rows else None


def _synchronised(timing: Timing) -> dict[str, float | None]:
    return {**timing["phases_s"], "enqueue": timing["enqueue_s"], "kernel": timing["kernel_s"]}


def _unsynchronised(timing: Timing) -> dict[str, float | None]:
    return {**timing["unsynchronised_s"], "kernel": timing["unsynchronised_s"].get("run")}
