"""energy.csv and power.csv, in SI units."""

from collections import Counter
from collections.abc import Iterator

from kernelwatt.analysis import energy
from kernelwatt.analysis.sheet import csv_text
from kernelwatt.analysis.table import identity
from kernelwatt.records.schema import Record

_PROBLEM = ("workload", "backend", "precision", "n", "params", "ranks", "repeat")
_METHOD = ("scope", "protocol", "budget_s", "interval_s")
COLUMNS = (
    *("device", *_PROBLEM, *_METHOD, "status", "reason", "unit"),
    *("joules_per_unit", "uncertainty_j", "power_w", "utilisation", "idle_power_w", "source"),
    *("window_s", "runs", "sm_clock_mhz", "memory_clock_mhz", "temperature_c"),
    *("throttle_reasons", "other_processes", "warnings", "measured_at", "origin"),
)


def energy_csv(records: list[Record]) -> str:
    """A row for each loop, or one that says why there is none."""
    return csv_text(COLUMNS, _rows(records))


def power_csv(records: list[Record]) -> str:
    """Watts, with a column for each card."""
    rows: dict[tuple[object, ...], dict[str, object]] = {}
    cards: dict[str, None] = {}
    seen: Counter[tuple[object, ...]] = Counter()
    for row in _rows(records):
        if "power_w" in row:
            key = {column: row.get(column) for column in (*_PROBLEM, *_METHOD)}
            card = f"{row['device']} ({row['origin']})" if "origin" in row else str(row["device"])
            cards[column := f"power_w: {card}"] = None
            seen[column, *key.values()] += 1  # joined bundles may hold a loop twice
            place = *key.values(), seen[column, *key.values()]
            rows.setdefault(place, key)[column] = row["power_w"]
    return csv_text([*_PROBLEM, *_METHOD, *cards], rows.values())


def _rows(records: list[Record]) -> Iterator[dict[str, object]]:
    for record in (record for record in records if record["kind"] == "energy"):
        common = {**identity(record), **record["protocol"], **record.get("energy", {})}
        common["warnings"] = "; ".join(energy.doubts(record))
        if reason := energy.why_missing(record):
            yield {**common, "reason": reason, "scope": "kernel" if "energy" in record else None}
        for scope, loop in energy.loops(record).items():
            throttles = "; ".join(loop["throttle_reasons"] or [])
            yield {**common, **loop, "scope": scope, "throttle_reasons": throttles}
