"""The cells of a crossover or an exponent against n, beside any published points."""

from typing import Any

from matplotlib.figure import Figure

from kernelwatt.analysis.claims import Finding
from kernelwatt.records.claim import QUANTITIES, Claim
from kernelwatt.report import canvas, claim_text, scales
from kernelwatt.report.styles import INK, dashes, style

_MARKERS = "os^vD"
_LEAST_SPAN = 10
"""Of the vertical axis, as a ratio, so that what is flat looks flat."""


def claim_figure(claim: Claim, finding: Finding) -> canvas.Drawing:
    def draw(figure: Figure) -> None:
        panels = figure.subplots(1, 1 + bool(claim["points"]), squeeze=False)[0]
        for k, (side, series) in enumerate(zip(claim["sides"], finding.series, strict=True)):
            colour, marker = style(side["backends"][0])
            x, y = list(map(float, series)), [reading.value for reading in series.values()]
            label = claim_text.sides(claim)[k][:60]
            panels[0].plot(x, y, color=colour, marker=marker, ls=dashes(k), label=label)
        if claim["kind"] == "crossover" and finding.interval:
            panels[0].axvspan(*finding.interval, color="0.92", label="the crossover's interval")
        _finish(panels[0], f"Ours: {claim_text.where(finding)[:60]}", finding.sizes, claim)
        for k, (label, points) in enumerate(claim["points"].items()):
            look = {"marker": _MARKERS[k % len(_MARKERS)], "ls": dashes(k), "mfc": "white"}
            x, y = [float(n) for n, _ in points], [value for _, value in points]
            panels[1].plot(x, y, color=INK, markersize=5, label=label[:60], **look)
        if claim["points"]:
            sizes = [n for points in claim["points"].values() for n, _ in points]
            _finish(panels[1], "Published", sizes, claim)

    return canvas.Drawing(draw, height_in=4)


def _finish(axes: Any, title: str, sizes: list[int], claim: Claim) -> None:
    name, unit = QUANTITIES[claim["sides"][0]["of"]]
    scales.by_size(axes, title, sizes)
    axes.title.set_fontsize(10)
    low, high = axes.dataLim.intervaly
    if 0 < low <= high < _LEAST_SPAN * low:
        middle = (low * high) ** 0.5
        axes.set_ylim(middle / _LEAST_SPAN**0.55, middle * _LEAST_SPAN**0.55)
    scales.in_units(axes, lambda value: claim_text.amount(value, unit))
    axes.set_ylabel(name.capitalize())
    axes.legend(frameon=False, fontsize=9)
