"""Check our kernel times against those that Nsight Systems (nsys) measured."""

from typing import NamedTuple

from kernelwatt.analysis.groups import RecordsByCell
from kernelwatt.records.kinds import CELL
from kernelwatt.records.schema import Record

RELATIVE_TOLERANCE, ABSOLUTE_TOLERANCE_S = 0.03, 3e-6


class CrossCheck(NamedTuple):
    """One cell's kernel time beside nsys's."""

    cell: Record
    nsys_s: float
    """The summed time of the kernels in the profile's `run` phase."""
    launches: int

    @property
    def difference_s(self) -> float:
        return self.cell["timing"]["kernel_s"] - self.nsys_s

    @property
    def agrees(self) -> bool | None:
        """Whether the two times agree, or None unless the run launched exactly one kernel.

        Our time includes the gaps between kernels and nsys's sum does not, so they can be compared
        only for a single kernel.
        """
        if self.launches != 1:
            return None
        return abs(self.difference_s) <= max(RELATIVE_TOLERANCE * self.nsys_s, ABSOLUTE_TOLERANCE_S)


def cross_checks(records: list[Record]) -> list[CrossCheck]:
    """Check each cell that nsys profiled. Batch cells are left out: they time launches too."""
    profiles, checks = RecordsByCell(records, "nsys"), []
    for cell in CELL.select(records):
        if "timing" in cell and cell["protocol"]["name"] != "batch":
            found = profiles.of(cell)
            run = found and "profile" in found and found["profile"].get("phases", {}).get("run")
            if run and run["kernels_s"] > 0:
                checks.append(CrossCheck(cell, run["kernels_s"], run["launches"]))
    return checks
