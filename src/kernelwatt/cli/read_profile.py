"""`kernelwatt read-profile`."""

import json
import sys
from pathlib import Path

from tabulate import tabulate

from kernelwatt.measure.profilers import reader
from kernelwatt.records.profile import CATEGORIES, Entry
from kernelwatt.report import units

WIDEST_NAME = 70


def show(path: Path, as_json: bool) -> None:
    summary, notes = reader.read(path)
    for note in notes:
        print(f"note: {path}: {note}", file=sys.stderr)
    if as_json:
        print(json.dumps(summary))
    else:
        print("\n\n".join(_table(name, summary[name]) for name in CATEGORIES if summary[name]))


def _table(title: str, entries: list[Entry]) -> str:
    metrics = list(dict.fromkeys(name for entry in entries for name in entry.get("metrics", {})))
    rows = [
        [
            _printable(entry["name"]),
            str(entry["calls"]),
            *map(units.seconds, (entry["total_s"], entry["min_s"], entry["max_s"])),
            *(units.percent(entry.get("metrics", {}).get(name)) for name in metrics),
        ]
        for entry in entries
    ]
    headers = [title, "calls", "total", "min", "max", *(m.replace("_", "\n") for m in metrics)]
    alignment = ["left", *["right"] * (len(headers) - 1)]
    return str(tabulate(rows, headers, disable_numparse=True, colalign=alignment))


def _printable(name: str) -> str:
    name = "".join(character if character.isprintable() else "?" for character in name)
    return name if len(name) <= WIDEST_NAME else name[: WIDEST_NAME - 1] + "…"
