"""Why a cell would be measured: what has changed since the last record of the same key."""

import json
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from kernelwatt.catalog.environment import environment
from kernelwatt.planning import identity
from kernelwatt.planning.cell import Cell
from kernelwatt.planning.plan import BUILDS
from kernelwatt.records import changes, device_names, store
from kernelwatt.records.codec import UnreadableRecord
from kernelwatt.records.key import group_by
from kernelwatt.records.schema import Record, by_content


class CellState(NamedTuple):
    record: Record
    state: str
    """current, stale or skipped."""
    reasons: list[str]


def cell_states(cells: list[Cell]) -> Iterator[CellState]:
    stored = group_by(store.names(), lambda name: name.rpartition("-")[0])

    @cache
    def alike(stem: str) -> dict[str, list[Record]]:
        """The ok records of one workload, backend, precision and size, by the rest of their key."""
        found = filter(None, map(store.load_if_valid, stored.get(stem, [])))
        return group_by((record for record in found if record["status"] == "ok"), _key)

    for cell in cells:
        blank = identity.blank_record(cell)
        if blank["status"] == "skipped":
            yield CellState(blank, "skipped", [blank["reason"]])
            continue
        name = identity.name_of(blank)
        try:
            own = store.load(name)
        except UnreadableRecord as error:
            yield CellState(blank, "stale", [f"its record is damaged: {error}"])
            continue
        if own and own["status"] == "ok":
            yield CellState(blank, "current", [])
        elif own:
            yield CellState(
                blank, "stale", [f"its last try ended {own['status']}: {own['reason']}"]
            )
        else:
            earlier = alike(name.rpartition("-")[0]).get(_key(blank), [])
            yield CellState(blank, "stale", _since(earlier, cell))


def _key(record: Record) -> str:
    """An input file is left out, as it may be what has changed. Older records may lack a null."""
    params = {k: isinstance(v, dict) or v for k, v in record["params"].items() if v is not None}
    how = record["kind"], record["protocol"]["name"], record["ranks"], record["repeat"]
    return json.dumps([how, params], sort_keys=True)


def _since(candidates: list[Record], cell: Cell) -> list[str]:
    new = identity.job_for(cell, BUILDS)["record"]
    earlier = [r for r in candidates if _is_on(r, cell) and _has_its_files(r, new)]
    if not earlier:
        return ["it has not been measured"]
    old = max(earlier, key=lambda record: record.get("measured_at", ""))
    before, after = by_content(old["params"]), by_content(new["params"])
    found = [f"{new['params'][k]['file']} changed" for k in after if before.get(k) != after[k]]
    found += changes.of_code(old, new)
    if old["environment_hash"] != new["environment_hash"]:
        found += _of_environment(old, new, cell) or [
            "its cores, its cards, its conda file or its site's settings changed"
        ]
    return found or ["it has not been measured"]


def _of_environment(old: Record, new: Record, cell: Cell) -> list[str]:
    if not cell.device.is_away:
        return changes.of_packages(old, new)
    # The planner knows only some of what the node had.
    had, declared = old.get("provenance", {}), environment(cell.backend, cell.device).versions
    versions = {name: declared.get(name, own) for name, own in had.get("versions", {}).items()}
    return changes.of_packages(old, {**old, "provenance": {**had, "versions": versions}})


def _is_on(record: Record, cell: Cell) -> bool:
    if not (pool := cell.device.pool):
        return record["device"] == cell.device.name
    is_queued = "slurm" in record.get("provenance", {})
    is_model = not pool.model or device_names.is_model(pool.model, record["device"])
    return is_queued and is_model and record["device_kind"] == cell.device.kind


def _has_its_files(old: Record, new: Record) -> bool:
    """By their names, or by their content."""
    files = {name: file for name, file in new["params"].items() if isinstance(file, dict)}
    return all(
        isinstance(was := old["params"][name], dict) and bool(was.items() & file.items())
        for name, file in files.items()
    )
