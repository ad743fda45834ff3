"""`kernelwatt read-profile`: summarise a file that nsys, nvprof or ncu wrote."""

import json
import logging
from pathlib import Path

from tabulate import tabulate

from kernelwatt.analysis import units
from kernelwatt.measure.profilers import reader
from kernelwatt.records.profile import CATEGORIES, Entry
from kernelwatt.text import printable

logger = logging.getLogger(__name__)

MAX_NAME_WIDTH = 70


def show(path: Path, as_json: bool) -> None:
    """Print a table each of the profile's kernels, copies and API calls, or all of them as JSON."""
    summary, notes = reader.read(path)
    for note in notes:
        logger.info("note: %s: %s", path, note)
    if as_json:
        print(json.dumps(summary))
    else:
        print("\n\n".join(_table(name, summary[name]) for name in CATEGORIES if summary[name]))


def _table(title: str, entries: list[Entry]) -> str:
    metrics = list(dict.fromkeys(name for entry in entries for name in entry.get("metrics", {})))
    rows = [
        [
            _display_name(entry["name"]),
            str(entry["calls"]),
            *map(units.seconds, (entry["total_s"], entry["min_s"], entry["max_s"])),
            *(units.percent(entry.get("metrics", {}).get(name)) for name in metrics),
        ]
        for entry in entries
    ]
    headers = [title, "calls", "total", "min", "max", *(m.replace("_", "\n") for m in metrics)]
    alignment = ["left", *["right"] * (len(headers) - 1)]
    return str(tabulate(rows, headers, disable_numparse=True, colalign=alignment))


def _display_name(name: str) -> str:
    name = printable(name)
    return units.shortened(name, MAX_NAME_WIDTH)
