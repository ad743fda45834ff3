"""Write energy.csv and power.csv, in SI units."""

from collections import Counter
from collections.abc import Iterator

from kernelwatt.analysis import energy
from kernelwatt.analysis.cells_csv import FIRST_COLUMNS, LATER_AXES, base_row
from kernelwatt.analysis.csv_writer import csv_text
from kernelwatt.records.kinds import ENERGY
from kernelwatt.records.schema import Record

_PROBLEM = tuple(name for name in FIRST_COLUMNS if name != "device")
_METHOD = ("scope", "protocol", "budget_s", "interval_s")
COLUMNS = (
    *(*FIRST_COLUMNS, *_METHOD, "status", "reason", "unit"),
    *("joules_per_unit", "uncertainty_j", "power_w", "utilisation", "idle_power_w", "source"),
    *("window_s", "runs", "sm_clock_mhz", "memory_clock_mhz", "temperature_c"),
    *("throttle_reasons", "other_processes", "warnings", "measured_at", "origin"),
    *("covers", "sampled_power_w", "sampled_power_uncertainty_w", "paused_s"),
    *("gpus", "host_joules_per_unit", "host_uncertainty_j", "host_power_w"),
    *("host_idle_power_w", "host_zones", "host_reason", *LATER_AXES),
)
_CONSUMPTION = ("joules_per_unit", "uncertainty_j", "power_w")


def energy_csv(records: list[Record]) -> str:
    """Return energy.csv: a row for each loop, or a row that says why there is none."""
    return csv_text(COLUMNS, _rows(records))


def power_csv(records: list[Record]) -> str:
    """Return power.csv: a row for each loop, and a column of watts for each GPU."""
    rows: dict[tuple[object, ...], dict[str, object]] = {}
    gpu_columns: dict[str, None] = {}
    seen: Counter[tuple[object, ...]] = Counter()
    for row in _rows(records):
        if row.get("power_w"):
            shared = {column: row.get(column) for column in (*_PROBLEM, *_METHOD, *LATER_AXES)}
            gpu = f"{row['device']} ({row['origin']})" if "origin" in row else str(row["device"])
            gpu_columns[column := f"power_w: {gpu}"] = None
            seen[column, *shared.values()] += 1  # concatenated bundles may hold a loop twice
            place = *shared.values(), seen[column, *shared.values()]
            rows.setdefault(place, shared)[column] = row["power_w"]
    return csv_text([*_PROBLEM, *_METHOD, *gpu_columns, *LATER_AXES], rows.values())


def _rows(records: list[Record]) -> Iterator[dict[str, object]]:
    for record in ENERGY.select(records):
        common = {**base_row(record), **record["protocol"], **record.get("energy", {})}
        common["warnings"] = "; ".join(energy.warnings(record))
        if energy.is_of_host(record):
            del common["idle_power_w"]
        if reason := energy.why_missing(record):
            yield {**common, "reason": reason, "scope": "kernel" if "energy" in record else None}
        for scope, loop in energy.loops(record).items():
            throttles = "; ".join(loop["throttle_reasons"] or [])
            row = {**common, **loop, "scope": scope, "throttle_reasons": throttles}
            yield row | _host_columns(record, scope)


def _host_columns(record: Record, scope: str) -> dict[str, object]:
    """Return the host's values in one loop. For a CPU cell, also blank the GPU's columns."""
    row: dict[str, object] = dict.fromkeys(_CONSUMPTION) if energy.is_of_host(record) else {}
    if host := record["energy"].get("host"):
        row |= {"host_idle_power_w": host["idle_power_w"], "host_zones": "; ".join(host["zones"])}
    if values := dict(energy.of_host(record, scope) or {}):
        return row | {f"host_{name}": values[name] for name in _CONSUMPTION}
    return row | {"host_reason": energy.why_host_is_missing(record)}
