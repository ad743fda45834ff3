"""Follow each cell over a study's runs, and find what changed between its measurements."""

from collections.abc import Hashable, Iterable
from typing import NamedTuple

from kernelwatt.analysis.groups import date
from kernelwatt.analysis.measurements import MeasuredValue, Measurements, main_energy_of
from kernelwatt.analysis.repeats import key_of_any_repeat
from kernelwatt.analysis.unranked import is_ranked
from kernelwatt.records import changes
from kernelwatt.records.key import group_by
from kernelwatt.records.kinds import CELL
from kernelwatt.records.schema import FAULTS, Record


class Observation(NamedTuple):
    """One cell in one run. A cell that is unranked or not ok has no time and no energy."""

    run: int
    """The run's number. The oldest is 1."""
    cell: Record
    time: MeasuredValue | None
    energy: MeasuredValue | None
    """The kernel's energy per unit of work or, for a program, the whole process's."""
    before: "Observation | None" = None
    """The cell's last observation with a time or, if it has had none, its last one."""

    @property
    def changes(self) -> list[str]:
        """What differs from `before`, such as "cups/plain.py changed"."""
        if not self.before:
            return []
        if "timing" in self.before.cell and "timing" in self.cell:
            return changes.of_provenance(self.before.cell, self.cell)
        return changes.of_code(self.before.cell, self.cell)  # a failed cell has little provenance


def timelines(runs: Iterable[tuple[int, Measurements]]) -> list[list[Observation]]:
    """Return the observations of each of the study's own cells, given its runs from the oldest.

    A run that only reused a cell's records adds no observation of it.
    """
    found: dict[Hashable, list[Observation]] = {}
    for run, measurements in runs:
        faults = [r for r in CELL.select(measurements.records) if r["status"] in FAULTS]
        own = (cell for cell in [*measurements.timed, *faults] if "origin" not in cell)
        for key, (cell, *_) in group_by(own, key_of_any_repeat).items():
            earlier, new = found.setdefault(key, []), _observation(run, cell, measurements)
            if not earlier:
                earlier.append(new)
            elif _identity(new) != _identity(earlier[-1]):
                before = next((own for own in reversed(earlier) if own.time), earlier[-1])
                earlier.append(new._replace(before=before))
    return list(found.values())


def _observation(run: int, cell: Record, measurements: Measurements) -> Observation:
    if not is_ranked(cell):
        return Observation(run, cell, None, None)
    energy = measurements.read(cell, main_energy_of(cell))
    return Observation(run, cell, measurements.kernel(cell), energy)


def _identity(own: Observation) -> Hashable:
    """Return what differs if a cell was measured again. Failing in the same way is not new."""
    if own.cell["status"] != "ok":
        return own.cell["status"], own.cell["source_hash"]
    return date(own.cell), own.time and own.time.value, own.energy and own.energy.value
