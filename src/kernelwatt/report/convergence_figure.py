"""Monte Carlo fractions against n, and how their errors fall."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from kernelwatt.analysis.convergence import Convergence, Fraction
from kernelwatt.analysis.groups import label
from kernelwatt.report import canvas, scales
from kernelwatt.report.styles import style


def error_against_n(found: Convergence) -> canvas.Drawing | None:
    sizes = sorted({cell["n"] for series in found.series for cell in series})
    fractions = [fraction for fraction in found.fractions if fraction.is_resolved(sizes[-1])]
    if len(sizes) < 2 or not fractions:
        return None

    def draw(figure: Figure) -> None:
        panels = figure.subplots(2, len(fractions), sharex=True, squeeze=False)
        for fraction, (value, error) in zip(fractions, panels.T, strict=True):
            _draw_theory(value, error, fraction, sizes)
            _draw_cells(value, error, fraction, found)
            error.set(yscale="log")
            scales.in_ratios(error)
        named = {
            name: handle
            for axes in panels[:, 0]
            for handle, name in zip(*axes.get_legend_handles_labels(), strict=True)
        }
        figure.legend(named.values(), named, loc="outside lower center", ncols=5, frameon=False)

    return canvas.Drawing(draw, height_in=6)


def _draw_theory(value: Any, error: Any, fraction: Fraction, sizes: list[int]) -> None:
    n = np.geomspace(float(sizes[0]), float(sizes[-1]))
    spread = np.array([fraction.standard_error(size) for size in n])
    band = np.clip([fraction.expected - 2 * spread, fraction.expected + 2 * spread], 0, 1)
    value.axhline(fraction.expected, color="black", linewidth=1, label="deterministic")
    value.fill_between(n, *band, color="#e4e4e4", label="± 2 standard errors")
    error.plot(n, spread, color="black", linewidth=1, linestyle="--", label="1 standard error")
    scales.by_size(value, fraction.name.capitalize(), sizes, name="")
    scales.by_size(error, "Size of its error", sizes)


def _draw_cells(value: Any, error: Any, fraction: Fraction, found: Convergence) -> None:
    for series in found.series:
        colour, marker = style(series[0]["backend"])
        look = {"color": colour, "marker": marker, "markersize": 5, "linestyle": "none"}
        n = np.array([float(cell["n"]) for cell in series])
        values = np.array([fraction.of(cell) for cell in series])
        errors = abs(values - fraction.expected)
        value.plot(n, values, label=label(series[0]), **look)
        error.plot(n[errors > 0], errors[errors > 0], **look)
