"""Each backend's speed-up over a study's baseline, and over one CPU core and all cores."""

import math
from typing import NamedTuple

from kernelwatt.analysis.groups import bundle_of
from kernelwatt.analysis.measurements import MeasuredValue, Measurements, main_energy_of, quotient
from kernelwatt.analysis.ranking import are_tied
from kernelwatt.analysis.unranked import is_ranked
from kernelwatt.analysis.warnings import mixed_clocks
from kernelwatt.records.key import Axes, group_by
from kernelwatt.records.schema import Record

ONE_CORE, ALL_CORES = "serial", "numba_cpu"
"""The backends that serve as the two baselines, in any workload that has them."""


class SpeedUp(NamedTuple):
    """A cell and its baseline, which solved the same problem at the same size."""

    cell: Record
    baseline: Record
    measurements: Measurements

    @property
    def time(self) -> str:
        """The time that is compared. It is the total if only one of the two has its own timer."""
        return "total_s" if any(mixed_clocks([self.cell, self.baseline])) else "kernel_s"

    def of(self, quantity: str) -> MeasuredValue | None:
        """Return the baseline's value divided by the cell's, if both were measured."""
        above, below = (self.measurements.read(c, quantity) for c in (self.baseline, self.cell))
        return quotient(above, below) if above and below else None

    def is_tied(self, quantity: str) -> bool:
        above, below = (self.measurements.read(c, quantity) for c in (self.baseline, self.cell))
        return bool(above and below and self.cell is not self.baseline and are_tied(above, below))

    @property
    def energy(self) -> str | None:
        """The energy that can be compared. A GPU's leaves out its host's, so a CPU's cannot."""
        if self.cell["device_kind"] != self.baseline["device_kind"]:
            return None
        return main_energy_of(self.cell)


class CpuBaselines(NamedTuple):
    """The ranked cells of one size, slowest first, and the CPU cells to compare them with."""

    one_core: Record
    all_cores: Record | None
    cells: list[Record]


def over_baseline(cells: list[Record], backend: str, measurements: Measurements) -> list[SpeedUp]:
    """Pair each ranked cell of one setting with the baseline's cell of the same size.

    The baseline's cell on the same device is preferred, and then one from the same bundle. Among
    its variants, the default with the fewest ranks and threads is taken. If that cell is unranked,
    there is no speed-up. The largest size comes first.
    """
    found = []
    for _, own in sorted(group_by(cells, lambda cell: cell["n"]).items(), reverse=True):
        candidates = sorted((cell for cell in own if cell["backend"] == backend), key=_plainness)
        for cell in filter(is_ranked, own if candidates else []):
            distances = [
                (other["device"] != cell["device"], bundle_of(other) != bundle_of(cell))
                for other in candidates
            ]
            if is_ranked(baseline := candidates[distances.index(min(distances))]):
                found.append(SpeedUp(cell, baseline, measurements))
    return found


def cpu_baselines(cells: list[Record]) -> CpuBaselines | None:
    """Return the cells for a table of speed-ups over the CPU, from one setting's timed cells.

    They are taken at the largest n at which `ONE_CORE` and another backend were measured. Unranked
    cells are then left out, so there are none if that baseline is unranked. If the study sets
    `threads`, the baselines are `ONE_CORE` with the fewest and `ALL_CORES` with the most.
    """
    ordered = sorted(cells, key=lambda cell: (-cell["n"], -cell["timing"]["kernel_s"]))
    by_size = group_by(ordered, lambda cell: cell["n"]).values()
    largest = next((own for own in by_size if _has_baseline_and_rival(own)), [])
    ranked = [cell for cell in largest if is_ranked(cell)]
    if not _has_baseline_and_rival(ranked):
        return None
    by_backend = group_by(reversed(ranked), lambda cell: cell["backend"])
    every = max(
        by_backend.get(ALL_CORES, []), key=lambda cell: cell.get("threads", math.inf), default=None
    )
    return CpuBaselines(min(by_backend[ONE_CORE], key=_plainness), every, ranked)


def _plainness(cell: Record) -> tuple[bool, int, int]:
    return bool(Axes.of(cell).tunables), cell["ranks"], cell.get("threads", 1)


def _has_baseline_and_rival(cells: list[Record]) -> bool:
    return {cell["backend"] for cell in cells} > {ONE_CORE}
