"""cells.csv: a row for each cell, in SI units."""

import json
from collections.abc import Iterator

from kernelwatt.analysis import doubts, energy, repeats, teams
from kernelwatt.analysis.ceilings import Ceilings
from kernelwatt.analysis.groups import Companions, rate
from kernelwatt.analysis.sheet import csv_text
from kernelwatt.records.schema import Record

COLUMNS = (
    *("device", "workload", "backend", "precision", "n", "params", "ranks", "repeat"),
    *("status", "reason", "kernel_s", "total_s", "unit", "rate", "joules_per_unit", "measured_at"),
    *("kernel_low_s", "kernel_high_s", "samples", "stopped", "enqueue_s", "warm_total_s"),
    *("peak_device_bytes", "cpu_threads", "protocol", "device_kind", "origin"),
    *("source_hash", "environment_hash"),
    *("total_joules_per_unit", "energy_reason", "limit", "limit_share", "in_cache", "warnings"),
    *("timer_overhead_s", "communication_s", "clock"),
    *("repeats", "pooled_kernel_s", "pooled_low_s", "pooled_high_s", "source_changed"),
)


def cells_csv(records: list[Record]) -> str:
    return csv_text(COLUMNS, rows(records))


def rows(records: list[Record]) -> Iterator[dict[str, object]]:
    ceilings, energies = Ceilings(records), Companions(records, "sustained")
    pools = {key: _pooled(own) for key, own in repeats.repeated(records).items()}
    for cell in (record for record in records if record["kind"] == "cell"):
        row = _row(cell, ceilings, energies.of(cell))
        if pools and "timing" in cell:
            row |= pools.get(repeats.cell_key(cell), {})
        yield row


def _pooled(own: list[Record]) -> dict[str, object]:
    """What the rows of a cell's repeats share."""
    if not (whole := repeats.pool(own)):
        return {"repeats": 0, "warnings": "gave a wrong answer in another repeat"}
    low, high = whole["timing"]["interval_s"] or (None, None)
    figures = {"pooled_kernel_s": whole["timing"]["kernel_s"], "pooled_low_s": low}
    return {"repeats": len(repeats.trusted(own)), **figures, "pooled_high_s": high}


def identity(record: Record) -> dict[str, object]:
    """A record's plain fields, as a row has them."""
    params = json.dumps(record["params"], sort_keys=True)
    return {**record, "params": params, "protocol": record["protocol"]["name"]}


def _row(cell: Record, ceilings: Ceilings, metered: Record | None) -> dict[str, object]:
    timing = cell.get("timing")
    if not timing:
        return identity(cell)
    low, high = timing["interval_s"] or (None, None)
    standing = ceilings.standing(cell)
    warnings = *standing.warnings, *energy.doubts(metered)
    joules = {scope: loop["joules_per_unit"] for scope, loop in energy.loops(metered).items()}
    return {
        **identity(cell),
        **timing,
        **cell.get("usage", {}),
        "rate": rate(cell),
        "repeats": 1,
        "kernel_low_s": low,
        "kernel_high_s": high,
        "samples": len(timing["samples_s"]),
        "joules_per_unit": joules.get("kernel"),
        "total_joules_per_unit": joules.get("total"),
        "energy_reason": metered and energy.why_missing(metered),
        "limit": standing.limit,
        "limit_share": standing.share,
        "in_cache": standing.in_cache,
        "warnings": "; ".join([*warnings, *teams.doubts(cell), *doubts.of_plugin(cell)]),
        "communication_s": cell["mpi"]["communication_s"] if "mpi" in cell else None,
    }
