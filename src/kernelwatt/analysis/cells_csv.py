"""Write cells.csv: one row for each cell, in SI units."""

import json
from collections.abc import Hashable, Iterator

from kernelwatt.analysis import energy, repeats, tuning, unranked, warnings
from kernelwatt.analysis.ceilings import Ceilings
from kernelwatt.analysis.csv_writer import csv_text
from kernelwatt.analysis.groups import DEFAULT_ENERGY_PROTOCOL, RecordsByCell, bundle_of, rate
from kernelwatt.records import key
from kernelwatt.records.kinds import CELL
from kernelwatt.records.schema import Record

FIRST_COLUMNS = ("device", "workload", "backend", "precision", "n", "params", "ranks", "repeat")
LATER_AXES = tuple(name for name in key.COLUMNS if name not in FIRST_COLUMNS)
"""The rest of the key. It comes last in a table, so that the older columns keep their places."""
COLUMNS = (
    *FIRST_COLUMNS,
    *("status", "reason", "kernel_s", "total_s", "unit", "rate", "joules_per_unit", "measured_at"),
    *("kernel_low_s", "kernel_high_s", "samples", "stopped", "enqueue_s", "warm_total_s"),
    *("peak_device_bytes", "cpu_threads", "protocol", "device_kind", "origin"),
    *("source_hash", "environment_hash"),
    *("total_joules_per_unit", "energy_reason", "limit", "limit_share", "in_cache", "warnings"),
    *("timer_overhead_s", "communication_s", "clock"),
    *("repeats", "pooled_kernel_s", "pooled_low_s", "pooled_high_s", "source_changed"),
    *("peak_host_bytes", "ranked", "prepares"),
    *("host_joules_per_unit", "total_host_joules_per_unit", "host_energy_reason", *LATER_AXES),
    "winner",
)


def cells_csv(records: list[Record]) -> str:
    """Return the text of cells.csv."""
    return csv_text(COLUMNS, rows(records))


def rows(records: list[Record]) -> Iterator[dict[str, object]]:
    """Yield a row for each cell record. A row may lack some of `COLUMNS`, or hold other keys."""
    unscreened_energies = RecordsByCell(records, DEFAULT_ENERGY_PROTOCOL)
    best = [own.winner.cell for own in tuning.tunings(records)]
    compared, winners = set(map(_tuning_key, best)), set(map(_cell_key, best))
    records = unranked.screened(records)
    ceilings, energies = Ceilings(records), RecordsByCell(records, DEFAULT_ENERGY_PROTOCOL)
    pools = {cell_key: _pooled(own) for cell_key, own in repeats.repeated(records).items()}
    for cell in CELL.select(records):
        row = _row(cell, ceilings, energies.of(cell))
        if "timing" in cell:
            doubts = [unranked.explanation(cell)] if cell.get("unranked") else []
            others = warnings.of_record(cell, ceilings, unscreened_energies.of(cell))
            row["warnings"] = "; ".join([*doubts, *others])
        if pools and "timing" in cell:
            row |= pools.get(repeats.pooling_key(cell), {})
        if compared and _tuning_key(cell) in compared:
            row["winner"] = "timing" in cell and _cell_key(cell) in winners
        yield row


def _cell_key(cell: Record) -> Hashable:
    return bundle_of(cell), key.CellKey.of(cell).without("repeat")


def _tuning_key(cell: Record) -> Hashable:
    """Return what a cell's variants share. Those of all included bundles have one winner."""
    return "origin" in cell, tuning.family({**cell, "origin": ""}), cell["protocol"]["name"]


def _pooled(own: list[Record]) -> dict[str, object]:
    """Return the columns that all the repeats of one cell share."""
    if not (whole := repeats.pool(own)):
        return {"repeats": 0, "ranked": False, "warnings": "gave a wrong answer in another repeat"}
    low, high = whole["timing"]["interval_s"] or (None, None)
    values = {"pooled_kernel_s": whole["timing"]["kernel_s"], "pooled_low_s": low}
    return {"repeats": len(repeats.trusted(own)), **values, "pooled_high_s": high}


def base_row(record: Record) -> dict[str, object]:
    """Return the record's fields as a row, with parameters and tunables as JSON."""
    params = json.dumps(record["params"], sort_keys=True)
    return {
        **record,
        **key.columns(record),
        "params": params,
        "tunables": json.dumps(record.get("tunables", {}), sort_keys=True),
        "protocol": record["protocol"]["name"],
    }


def _row(cell: Record, ceilings: Ceilings, energy_record: Record | None) -> dict[str, object]:
    timing = cell.get("timing")
    if not timing:
        return {**base_row(cell), "ranked": False}
    low, high = timing["interval_s"] or (None, None)
    limit_share = ceilings.share_of(cell)
    return {
        **base_row(cell),
        **timing,
        **cell.get("usage", {}),
        "rate": rate(cell),
        "repeats": 1,
        "kernel_low_s": low,
        "kernel_high_s": high,
        "samples": len(timing["samples_s"]),
        **(_energy_columns(cell, energy_record) if energy_record else {}),
        "limit": limit_share.limit,
        "limit_share": limit_share.share,
        "in_cache": limit_share.in_cache,
        "ranked": unranked.is_ranked(cell),
        "communication_s": cell["mpi"]["communication_s"] if "mpi" in cell else None,
    }


def _energy_columns(cell: Record, record: Record) -> dict[str, object]:
    """Return a timed cell's energies. Those of the GPU and of the host never share a column."""
    scope = energy.kernel_scope(cell)
    values = {
        "joules_per_unit": energy.of_gpu(record, scope),
        "total_joules_per_unit": energy.of_gpu(record, "total"),
        "host_joules_per_unit": energy.of_host(record, scope),
        "total_host_joules_per_unit": energy.of_host(record, "total"),
    }
    reason = energy.why_missing(record)
    if energy.is_of_program(cell) and scope == "kernel":
        reason = reason or "a program's energy is measured only for its whole process, as a total"
    host_reason = (
        "" if values["host_joules_per_unit"] else energy.why_host_is_missing(record) or reason
    )
    joules = {name: value and value["joules_per_unit"] for name, value in values.items()}
    return {**joules, "energy_reason": reason, "host_energy_reason": host_reason}
