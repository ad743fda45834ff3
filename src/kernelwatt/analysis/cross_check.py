"""Our kernel time against nsys's."""

from typing import NamedTuple

from kernelwatt.analysis.groups import Companions
from kernelwatt.records.schema import Record

RELATIVE, ABSOLUTE_S = 0.03, 3e-6


class CrossCheck(NamedTuple):
    cell: Record
    nsys_s: float
    """The sum of the marked run's kernels."""
    launches: int

    @property
    def difference_s(self) -> float:
        return self.cell["timing"]["kernel_s"] - self.nsys_s

    @property
    def agrees(self) -> bool | None:
        """None for several kernels: our time includes the gaps between them."""
        if self.launches != 1:
            return None
        return abs(self.difference_s) <= max(RELATIVE * self.nsys_s, ABSOLUTE_S)


def cross_checks(records: list[Record]) -> list[CrossCheck]:
    """The batch protocol is left out, as it times the launches too."""
    profiles, checks = Companions(records, "nsys"), []
    for cell in records:
        if cell["kind"] == "cell" and "timing" in cell and cell["protocol"]["name"] != "batch":
            found = profiles.of(cell)
            run = found and "profile" in found and found["profile"].get("phases", {}).get("run")
            if run and run["kernels_s"] > 0:
                checks.append(CrossCheck(cell, run["kernels_s"], run["launches"]))
    return checks
