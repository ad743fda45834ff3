"""Match the cells of two bundles, and sort them by what became of each."""

import math
from collections import Counter
from collections.abc import Hashable
from typing import NamedTuple

from kernelwatt.analysis import repeats
from kernelwatt.analysis.groups import latest
from kernelwatt.records import changes
from kernelwatt.records.key import CellKey, group_by
from kernelwatt.records.kinds import CELL
from kernelwatt.records.schema import FAULTS, Record

MAX_ROUNDING = 1e-4
"""A program's answer may differ between two runs by this share, as sums in f32 do."""


class Pair(NamedTuple):
    """A cell that is ok in both bundles, with its ok repeats in each."""

    old: list[Record]
    new: list[Record]

    def changed_answers(self) -> list[str]:
        """Describe each part of a program's answer that differs by more than rounding.

        Both answers passed their checks, but the reference may have been edited too.
        """
        if "program" not in self.new[0].get("provenance", {}):
            return []
        old, new = (side[0].get("answer", {}) for side in self)
        shared = (name for name in old if name in new and name != "reference_backend")
        changed = (name for name in shared if not _is_close(old[name], new[name]))
        return [f"its {name} was {old[name]}, and is now {new[name]}" for name in changed]


class Comparison(NamedTuple):
    """What became of each cell between the old bundle and the new one."""

    pairs: list[Pair]
    no_longer_ok: list[Record]
    """The new records of cells that were ok, and are not ok in the new bundle."""
    missing: list[Record]
    """The old records of ok cells that the new bundle lacks."""
    added: list[Record]
    """Cells that are ok in the new bundle, and were absent or not ok in the old one."""
    never_ok: list[Record]
    """Cells that are wrong or fail in the new bundle, and were absent or not ok in the old one."""
    changes: Counter[str]
    """Each change of code, package or machine, with the number of pairs that it applies to."""

    @property
    def is_broken(self) -> bool:
        """Whether a cell that was ok is wrong, fails or times out. A skip does not count."""
        return any(record["status"] in FAULTS for record in self.no_longer_ok)


def own_cells(records: list[Record]) -> list[Record]:
    """Return the cells that the study measured, or its included cells if it measured none."""
    cells = CELL.select(records)
    return [cell for cell in cells if "origin" not in cell] or cells


def compare(old: list[Record], new: list[Record], across_devices: bool = False) -> Comparison:
    """Compare two bundles' cells. With `across_devices`, cells match whatever their devices."""
    before, after = _by_cell(old, across_devices), _by_cell(new, across_devices)
    # A cell that never started holds the study's word for its device, such as "gpu", not a name.
    reached = {record["device"] for record in new if record["status"] == "ok"}
    unplaced = {_key(record, True): record for record in new if record["device"] not in reached}
    found = Comparison([], [], [], [], [], Counter())
    for key, own in before.items():
        if not (was := repeats.trusted(own)):
            continue
        now = after.get(key) or list(filter(None, [unplaced.get(_key(was[0], True))]))
        faults = [record for record in now if record["status"] in FAULTS]
        if good := repeats.trusted(now):
            found.pairs.append(Pair(was, good))
            found.changes.update(changes.of_provenance(was[0], good[0]))
        if faults or (now and not good):
            found.no_longer_ok.append((faults or now)[0])
        elif not now:
            found.missing.append(was[0])
    for key, own in after.items():
        if repeats.trusted(before.get(key, [])):
            continue
        faults = [record for record in own if record["status"] in FAULTS]
        if good := repeats.trusted(own):
            found.added.append(good[0])
        elif faults and not any(record in found.no_longer_ok for record in faults):
            found.never_ok.append(faults[0])
    return found


def _is_close(old: object, new: object) -> bool:
    if isinstance(old, float) and isinstance(new, float):
        return math.isclose(old, new, rel_tol=MAX_ROUNDING)
    return old == new


def _by_cell(cells: list[Record], across_devices: bool) -> dict[Hashable, list[Record]]:
    """Group each cell's repeats. Of several versions of its code, the last measured counts."""
    found = {}
    for key, own in group_by(cells, lambda cell: _key(cell, across_devices)).items():
        last = max(own, key=lambda record: record.get("measured_at", ""))
        alike = [
            record for record in own if repeats.pooling_key(record) == repeats.pooling_key(last)
        ]
        found[key] = sorted(latest(alike, lambda r: r["repeat"]), key=lambda r: r["repeat"])
    return found


def _key(cell: Record, across_devices: bool) -> Hashable:
    key = CellKey.of(cell).without("repeat")
    return key.without("device") if across_devices else key
