"""cells.csv: a row for each cell, in SI units."""

import csv
import io
import json
from collections.abc import Iterable

from kernelwatt.records.format import Record

COLUMNS = (
    *("device", "workload", "backend", "precision", "n", "params", "ranks", "repeat"),
    *("status", "reason", "kernel_s", "total_s", "unit", "rate", "joules_per_unit", "measured_at"),
    *("kernel_low_s", "kernel_high_s", "samples", "stopped", "enqueue_s", "warm_total_s"),
    *("peak_device_bytes", "cpu_threads", "protocol", "device_kind", "origin"),
    *("source_hash", "environment_hash"),
)


def rate(record: Record) -> float:
    """Units of work a second of `kernel_s`."""
    return record["work"] / record["timing"]["kernel_s"]


def row(record: Record) -> dict[str, object]:
    values: dict[str, object] = {
        **record,
        "params": json.dumps(record["params"], sort_keys=True),
        "protocol": record["protocol"]["name"],
    }
    if timing := record.get("timing"):
        low, high = timing["interval_s"] or (None, None)
        values |= {**timing, **record.get("usage", {}), "rate": rate(record)}
        values |= {"kernel_low_s": low, "kernel_high_s": high, "samples": len(timing["samples_s"])}
    return {column: values.get(column) for column in COLUMNS}


def cells_csv(records: Iterable[Record]) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(COLUMNS)
    writer.writerows(map(_inert, row(r).values()) for r in records if r["kind"] == "cell")
    return text.getvalue()


def _inert(value: object) -> object:
    """A spreadsheet runs text that starts like a formula, unless an apostrophe comes first."""
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{value}"
    return value
