"""Monte Carlo fractions beside the deterministic ones that their checks used."""

import math
from typing import NamedTuple

from kernelwatt.analysis.teams import series
from kernelwatt.records.schema import Record

_EXPECTED = "expected_"


class Fraction(NamedTuple):
    name: str
    expected: float

    def standard_error(self, n: float) -> float:
        return math.sqrt(self.expected * (1 - self.expected) / n)

    def of(self, cell: Record) -> float:
        return float(cell["answer"][self.name])

    def is_resolved(self, n: int) -> bool:
        """Whether n trials expect both outcomes. If not, a standard error says nothing."""
        return min(self.expected, 1 - self.expected) * n >= 1

    def deviation(self, cell: Record) -> float | None:
        """In standard errors."""
        if not self.is_resolved(cell["n"]):
            return None
        return (self.of(cell) - self.expected) / self.standard_error(cell["n"])


class Convergence(NamedTuple):
    fractions: list[Fraction]
    series: list[list[Record]]
    """Each contender's cells, by size."""


def convergence(cells: list[Record]) -> Convergence | None:
    """Of one setting's ok cells."""
    answered = [cell for cell in cells if cell["workload"] == "scattering" and _fractions(cell)]
    if not answered:
        return None
    return Convergence(_fractions(answered[0]), list(series(answered).values()))


def _fractions(cell: Record) -> list[Fraction]:
    return [
        Fraction(key.removeprefix(_EXPECTED), value)
        for key, value in cell.get("answer", {}).items()
        if key.startswith(_EXPECTED)
    ]
