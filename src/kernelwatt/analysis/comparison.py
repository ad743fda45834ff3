"""Match the cells of two bundles."""

import json
from collections import Counter
from collections.abc import Hashable
from typing import NamedTuple

from kernelwatt.analysis import repeats
from kernelwatt.analysis.groups import latest, set_params
from kernelwatt.analysis.ratios import Ratio, ratio
from kernelwatt.records import changes
from kernelwatt.records.key import group_by
from kernelwatt.records.schema import FAULTS, Record


class Pair(NamedTuple):
    old: Record
    new: Record
    ratio: Ratio


class Comparison(NamedTuple):
    pairs: list[Pair]
    no_longer_ok: list[Record]
    """As they are now."""
    missing: list[Record]
    added: list[Record]
    """Those that are ok now, and were absent or not ok."""
    never_ok: list[Record]
    """Those that are wrong or fail now, and were absent or not ok."""
    changes: Counter[str]
    """With the number of pairs that each is true of."""

    @property
    def is_broken(self) -> bool:
        return any(record["status"] in FAULTS for record in self.no_longer_ok)

    def fails(self, threshold: float) -> bool:
        return self.is_broken or any(pair.ratio.is_regression(threshold) for pair in self.pairs)


def own_cells(records: list[Record]) -> list[Record]:
    """Without those that a study only includes, unless it has no others."""
    cells = [record for record in records if record["kind"] == "cell"]
    return [cell for cell in cells if "origin" not in cell] or cells


def compare(old: list[Record], new: list[Record], across_devices: bool = False) -> Comparison:
    before, after = _by_cell(old, across_devices), _by_cell(new, across_devices)
    # A cell that never reached its device bears the study's word for it, not its name.
    reached = {record["device"] for record in new if record["status"] == "ok"}
    unplaced = {_key(record, True): record for record in new if record["device"] not in reached}
    found = Comparison([], [], [], [], [], Counter())
    for key, own in before.items():
        if not (was := repeats.trusted(own)):
            continue
        now = after.get(key) or list(filter(None, [unplaced.get(_key(was[0], True))]))
        faults = [record for record in now if record["status"] in FAULTS]
        if good := repeats.trusted(now):
            found.pairs.append(Pair(was[0], good[0], ratio(was, good)))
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


def _by_cell(cells: list[Record], across_devices: bool) -> dict[Hashable, list[Record]]:
    """Each cell's repeats. Of bundles that were joined, the code that was measured last counts."""
    found = {}
    for key, own in group_by(cells, lambda cell: _key(cell, across_devices)).items():
        last = max(own, key=lambda record: record.get("measured_at", ""))
        alike = [record for record in own if repeats.cell_key(record) == repeats.cell_key(last)]
        found[key] = sorted(latest(alike, lambda r: r["repeat"]), key=lambda r: r["repeat"])
    return found


def _key(cell: Record, across_devices: bool) -> Hashable:
    problem = cell["workload"], cell["precision"], cell["n"]
    params = json.dumps(set_params(cell), sort_keys=True)
    how = cell["backend"], cell["ranks"], cell["protocol"]["name"]
    return problem, params, how, "" if across_devices else cell["device"]
