"""Describe a cell's record by all that determines it: its key, its code and its environment."""

from dataclasses import replace
from typing import Any

from kernelwatt.catalog import params
from kernelwatt.catalog.entries import BackendEntry
from kernelwatt.catalog.tunables import Space
from kernelwatt.measure import harness
from kernelwatt.planning import searches
from kernelwatt.planning.cell import Cell
from kernelwatt.planning.fingerprints import fingerprint
from kernelwatt.planning.planners import planner_for
from kernelwatt.records import formats, store
from kernelwatt.records.key import tunables_axis
from kernelwatt.records.schema import Protocol, Record


def blank_record(cell: Cell) -> Record:
    """Return a record that describes the cell but holds no measurement yet."""
    problem = cell.problem
    protocol = Protocol(name=cell.protocol, version=harness.VERSION, budget_s=cell.budget_s)
    if cell.interval_s:
        protocol["interval_s"] = cell.interval_s
    if search := cell.search:
        protocol["space"] = dict(search.space.values)
        protocol["restrictions"] = list(search.space.restrictions)
        protocol["max_variants"] = search.max_variants
    fields: Any = {
        "kind": cell.kind.name,
        "device": cell.device.name,
        "device_kind": cell.device.kind,
        "workload": cell.workload.name,
        "backend": cell.backend.name,
        "precision": problem.precision,
        "n": problem.n,
        "params": params.recorded(problem),
        **cell.axes.as_fields(cell.backend.space.default),
        "repeat": cell.repeat,
        "status": "skipped" if cell.skip_reason else "failed",
        "reason": cell.skip_reason or "the run ended before this cell was measured",
        "protocol": protocol,
        "source_hash": fingerprint(cell.planner.code_hash(cell.backend), protocol),
        "environment_hash": _environment_hash(cell),
        "unit": problem.unit,
        "work": int(problem.work),
        "output_bytes": int(problem.output_bytes),
        "note": cell.backend.note,
    }
    return formats.stamped(fields)


def is_current(stored: Record | None, blank: Record) -> bool:
    """Return whether the record that is stored under a cell's name spares measuring the cell.

    Its source hash differs from its name's if a file was added to the sources after planning.
    """
    return bool(
        stored and (stored["status"], stored["source_hash"]) == ("ok", blank["source_hash"])
    )


def blank_templates(cell: Cell) -> list[Record]:
    """Return the blank records of what a search measures of each finalist."""
    return list(map(blank_record, cell.search.templates)) if cell.search else []


def lacks_finalists(search: Record | None, templates: list[Record]) -> bool:
    """Return whether some measurement of a stored search's finalists is missing or stale."""
    wanted = searches.finalists(search, templates)
    return not all(is_current(store.load_if_valid(name), blank) for name, blank in wanted)


def has_current_source(record: Record, backend: BackendEntry) -> bool:
    """Return whether the record was measured with the current code and harness version."""
    protocol = {**record["protocol"], "version": harness.VERSION}
    return record["source_hash"] == fingerprint(planner_for(backend).code_hash(backend), protocol)


def profiler_version(cell: Cell) -> dict[str, str]:
    """Return the version of the cell's profiler by name, if it has one."""
    return {cell.protocol: cell.profiler.version} if cell.profiler else {}


def _environment_hash(cell: Cell) -> str:
    software = cell.planner.software_hash
    extras = profiler_version(cell)
    if len(cell.rank_gpus) > 1:
        extras["cards"] = str(len(cell.rank_gpus))
    if cell.search:
        extras["variants"] = fingerprint(_software_of_variants(cell, cell.search.space))
    if pool := cell.device.pool:
        extras["site"] = fingerprint(pool.identity, cell.nodes)
    return fingerprint(software, extras) if extras else software


def _software_of_variants(cell: Cell, space: Space) -> list[str]:
    """Return a hash for each text among the values, because a program's may name a compiler."""
    default = cell.backend.space.default
    changes = (
        {name: value}
        for name, own in space.values.items()
        for value in own
        if isinstance(value, str)
    )
    all_axes = (cell.axes._replace(tunables=tunables_axis(own, default)) for own in changes)
    return [replace(cell, axes=axes).planner.software_hash for axes in all_axes]
