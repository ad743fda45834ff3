"""Name a cell's record by everything that determines it: its key, its code and its environment."""

from typing import Any

from kernelwatt.catalog import params
from kernelwatt.catalog.entries import BackendEntry
from kernelwatt.measure import harness
from kernelwatt.planning.cell import Cell
from kernelwatt.planning.fingerprints import fingerprint
from kernelwatt.planning.planners import planner_for
from kernelwatt.records import formats
from kernelwatt.records.key import CellKey
from kernelwatt.records.schema import Protocol, Record


def blank_record(cell: Cell) -> Record:
    """Return a record that describes the cell but holds no measurement yet."""
    problem = cell.problem
    protocol = Protocol(name=cell.protocol, version=harness.VERSION, budget_s=cell.budget_s)
    if cell.interval_s:
        protocol["interval_s"] = cell.interval_s
    fields: Any = {
        "kind": cell.kind.name,
        "device": cell.device.name,
        "device_kind": cell.device.kind,
        "workload": cell.workload.name,
        "backend": cell.backend.name,
        "precision": problem.precision,
        "n": problem.n,
        "params": params.recorded(problem),
        **{name: value for name, value in cell.axes._asdict().items() if value is not None},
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


def name_of(record: Record) -> str:
    """Return the name under which a record is stored, such as "rng-numpy-f32-1000-HASH".

    A user's free text enters only through the hash, so the name is safe in paths and shells.
    """
    key = CellKey.of(record)
    # Axes at their defaults are left out, so that adding an axis renames no record.
    hashed = key._asdict() | {"axes": key.axes.non_default()}
    digest = fingerprint(hashed, record["source_hash"], record["environment_hash"])
    return f"{key.workload}-{key.backend}-{key.precision}-{key.n}-{digest}"


def is_current(stored: Record | None, blank: Record) -> bool:
    """Return whether the record that is stored under a cell's name spares measuring the cell.

    Its source hash differs from its name's if a file was added to the sources after planning.
    """
    return bool(
        stored and (stored["status"], stored["source_hash"]) == ("ok", blank["source_hash"])
    )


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
    if pool := cell.device.pool:
        extras["site"] = fingerprint(pool.identity, cell.nodes)
    return fingerprint(software, extras) if extras else software
