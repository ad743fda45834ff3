"""Plot the cells of a crossover or exponent claim against n, beside any published points."""

from typing import Any

from matplotlib.figure import Figure

from kernelwatt.analysis.claims.evaluation import ClaimResult
from kernelwatt.records.claim import QUANTITIES, Claim
from kernelwatt.report import claim_text
from kernelwatt.report.plots import canvas, scales
from kernelwatt.report.plots.styles import INK, dashes, style

_MARKERS = "os^vD"
_MIN_SPAN = 10
"""The vertical axis spans at least this ratio, so that a flat line looks flat."""


def claim_plot(claim: Claim, result: ClaimResult) -> canvas.Plot:
    """Plot our measurements of each operand, with a second panel for any published points."""

    def draw(figure: Figure) -> None:
        panels = figure.subplots(1, 2 if claim["points"] else 1, squeeze=False)[0]
        for k, (operand, series) in enumerate(zip(claim["operands"], result.series, strict=True)):
            colour, marker = style(operand["backends"][0])
            x, y = list(map(float, series)), [measurement.value for measurement in series.values()]
            label = claim_text.operands(claim)[k][:60]
            panels[0].plot(x, y, color=colour, marker=marker, ls=dashes(k), label=label)
        if claim["kind"] == "crossover" and result.interval:
            panels[0].axvspan(*result.interval, color="0.92", label="the crossover's interval")
        _finish(panels[0], f"Ours: {claim_text.where(result)[:60]}", result.sizes, claim)
        for k, (label, points) in enumerate(claim["points"].items()):
            look = {"marker": _MARKERS[k % len(_MARKERS)], "ls": dashes(k), "mfc": "white"}
            x, y = [float(n) for n, _ in points], [value for _, value in points]
            panels[1].plot(x, y, color=INK, markersize=5, label=label[:60], **look)
        if claim["points"]:
            sizes = [n for points in claim["points"].values() for n, _ in points]
            _finish(panels[1], "Published", sizes, claim)

    return canvas.Plot(draw, height_in=4)


def _finish(axes: Any, title: str, sizes: list[int], claim: Claim) -> None:
    name, unit = QUANTITIES[claim["operands"][0]["of"]]
    scales.size_axis(axes, title, sizes)
    axes.title.set_fontsize(10)
    low, high = axes.dataLim.intervaly
    if 0 < low <= high < _MIN_SPAN * low:
        middle = (low * high) ** 0.5
        axes.set_ylim(middle / _MIN_SPAN**0.55, middle * _MIN_SPAN**0.55)
    scales.log_axis(axes, lambda value: claim_text.amount(value, unit))
    axes.set_ylabel(name.capitalize())
    axes.legend(frameon=False, fontsize=9)
