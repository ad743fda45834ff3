"""Scattering's part of the report: the Monte Carlo fractions beside the deterministic ones."""

import math
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure

from kernelwatt.records.report_context import ReportContext
from kernelwatt.records.schema import Record

_EXPECTED = "expected_"


class Fraction(NamedTuple):
    """One outcome of a photon, such as reflection, with its deterministic probability."""

    name: str
    expected: float

    def standard_error(self, n: float) -> float:
        return math.sqrt(self.expected * (1 - self.expected) / n)

    def of(self, cell: Record) -> float:
        return float(cell["answer"][self.name])

    def is_resolved(self, n: int) -> bool:
        """Return whether at least one of n photons should have this outcome, and one should not.

        Otherwise the standard error is meaningless.
        """
        return min(self.expected, 1 - self.expected) * n >= 1

    def deviation(self, cell: Record) -> float | None:
        """Return the cell's error in standard errors, or None if n is too small to tell."""
        if not self.is_resolved(cell["n"]):
            return None
        return (self.of(cell) - self.expected) / self.standard_error(cell["n"])


class Convergence(NamedTuple):
    """The content of report.html."""

    fractions: list[Fraction]
    series: list[list[Record]]
    """Each backend's cells on each device, in order of size."""
    plot: object | None


def section(cells: list[Record], context: ReportContext) -> Convergence | None:
    """Compare one setting's ok cells with the deterministic answer, if they recorded it."""
    answered = [cell for cell in cells if _fractions(cell)]
    if not answered:
        return None
    fractions, series = _fractions(answered[0]), list(context.series(answered).values())
    sizes = {cell["n"] for cell in answered}
    resolved = [fraction for fraction in fractions if fraction.is_resolved(max(sizes))]
    plot = context.plot(lambda figure: _draw(figure, resolved, series, context), height_in=6)
    return Convergence(fractions, series, plot if len(sizes) > 1 and resolved else None)


def _fractions(cell: Record) -> list[Fraction]:
    return [
        Fraction(key.removeprefix(_EXPECTED), value)
        for key, value in cell.get("answer", {}).items()
        if key.startswith(_EXPECTED)
    ]


def _draw(
    figure: Figure, fractions: list[Fraction], series: list[list[Record]], context: ReportContext
) -> None:
    """Draw a column for each fraction: its value against n, above the size of its error."""
    sizes = sorted({cell["n"] for own in series for cell in own})
    panels = figure.subplots(2, len(fractions), sharex=True, squeeze=False)
    for fraction, (value, error) in zip(fractions, panels.T, strict=True):
        _draw_theory(value, error, fraction, sizes)
        context.size_axis(value, fraction.name.capitalize(), sizes, name="")
        context.size_axis(error, "Size of its error", sizes)
        for own in series:
            _draw_cells(value, error, fraction, own, context)
        context.ratio_axis(error)
    named = {
        name: handle
        for axes in panels[:, 0]
        for handle, name in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    figure.legend(named.values(), named, loc="outside lower center", ncols=5, frameon=False)


def _draw_theory(value: Any, error: Any, fraction: Fraction, sizes: list[int]) -> None:
    n = np.geomspace(float(sizes[0]), float(sizes[-1]))
    spread = np.array([fraction.standard_error(size) for size in n])
    band = np.clip([fraction.expected - 2 * spread, fraction.expected + 2 * spread], 0, 1)
    value.axhline(fraction.expected, color="black", linewidth=1, label="deterministic")
    value.fill_between(n, *band, color="#e4e4e4", label="± 2 standard errors")
    error.plot(n, spread, color="black", linewidth=1, linestyle="--", label="1 standard error")


def _draw_cells(
    value: Any, error: Any, fraction: Fraction, cells: list[Record], context: ReportContext
) -> None:
    colour, marker = context.style(cells[0]["backend"])
    look = {"color": colour, "marker": marker, "markersize": 5, "linestyle": "none"}
    n = np.array([float(cell["n"]) for cell in cells])
    values = np.array([fraction.of(cell) for cell in cells])
    errors = abs(values - fraction.expected)
    value.plot(n, values, label=context.label(cells[0]), **look)
    error.plot(n[errors > 0], errors[errors > 0], **look)
