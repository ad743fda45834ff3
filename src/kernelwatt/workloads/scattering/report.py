"""Scattering's part of the report: the Monte Carlo fractions beside the deterministic ones."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from kernelwatt.records.key import Axes, group_by
from kernelwatt.records.schema import Record
from kernelwatt.records.section_writer import SectionWriter

CURVE_POINTS = 25
_EXPECTED = "expected_"


class Fraction(NamedTuple):
    """One outcome of a photon, such as reflection, with its deterministic probability."""

    name: str
    expected: float

    @property
    def heading(self) -> str:
        return self.name.capitalize()

    @property
    def error_heading(self) -> str:
        return f"Error of {self.name}"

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


def section(cells: list[Record], report: SectionWriter) -> None:
    """Compare one setting's cells with the deterministic answer, if they recorded it."""
    if not (answered := sorted(filter(_fractions, cells), key=lambda cell: cell["n"])):
        return
    fractions, smallest, largest = _fractions(answered[0]), answered[0]["n"], answered[-1]["n"]
    resolved = [fraction for fraction in fractions if fraction.is_resolved(largest)]
    if resolved and smallest < largest:
        report.plot(
            "error",
            "Each fraction beside the deterministic answer, and the size of its error",
            [*_theory(resolved, smallest, largest), *(_point(c, resolved) for c in answered)],
            x="n",
            y=[heading for own in resolved for heading in (own.heading, own.error_heading)],
            series="Backend",
            log=["n", *(fraction.error_heading for fraction in resolved)],
        )
        report.text(
            "The band spans two standard errors on each side. Each point is one run, so about one"
            " in twenty lies outside it. A fraction too near 0 or 1 to be resolved is not drawn."
        )
    series = group_by(answered, lambda cell: (cell["backend"], Axes.of(cell), cell["device"]))
    rows = [_answers(own[-1], fractions) for own in series.values()]
    expected = {fraction.heading: fraction.expected for fraction in fractions}
    first = {"Backend": "Deterministic", "Device": None, "Largest n": None, **expected}
    report.table("answers", "The fractions against the deterministic answer", [first, *rows])
    report.text("SE is the standard error of a binomial fraction at that n.")


def _fractions(cell: Record) -> list[Fraction]:
    return [
        Fraction(key.removeprefix(_EXPECTED), value)
        for key, value in cell.get("answer", {}).items()
        if key.startswith(_EXPECTED)
    ]


def _answers(cell: Record, fractions: list[Fraction]) -> dict[str, object]:
    row: dict[str, object] = {"Backend": cell, "Device": cell["device"], "Largest n": cell["n"]}
    for fraction in fractions:
        deviation = fraction.deviation(cell)
        row[fraction.heading] = fraction.of(cell)
        row[f"{fraction.error_heading} in SE"] = deviation and round(deviation, 1)
    return row


def _point(cell: Record, fractions: list[Fraction]) -> dict[str, object]:
    row: dict[str, object] = {"Backend": cell, "n": cell["n"]}
    for fraction in fractions:
        row[fraction.heading] = fraction.of(cell)
        row[fraction.error_heading] = abs(fraction.of(cell) - fraction.expected) or None
    return row


def _theory(fractions: list[Fraction], smallest: int, largest: int) -> Iterator[dict[str, object]]:
    for k in range(CURVE_POINTS + 1):
        n = round(smallest * (largest / smallest) ** (k / CURVE_POINTS))
        for fraction in fractions:
            value, error = fraction.expected, fraction.standard_error(n)
            band = value, max(value - 2 * error, 0), min(value + 2 * error, 1)
            yield {"Backend": "deterministic", "n": n, fraction.heading: band}
            yield {"Backend": "one standard error", "n": n, fraction.error_heading: error}
