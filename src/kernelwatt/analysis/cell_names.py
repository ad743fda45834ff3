"""Name cells in a command's output, as text or as JSON."""

import json
from collections.abc import Callable, Collection
from typing import Any

from kernelwatt.analysis import units
from kernelwatt.analysis.groups import DEFAULT_ENERGY_PROTOCOL, DEFAULT_PROTOCOL, label, param_text
from kernelwatt.records.key import columns, group_by
from kernelwatt.records.kinds import CELL
from kernelwatt.records.schema import Record


def as_json(cell: Record) -> dict[str, Any]:
    """Return the fields that identify a cell in `--json` output. They cover all its repeats."""
    fields = columns(cell)
    del fields["repeat"]
    return fields | {"protocol": cell["protocol"]["name"]}


def titles(cells: list[Record]) -> Callable[[Record], str]:
    """Return a function that names any of these records, such as "slab cuda f32 n=1e6".

    A name shows only the parameters in which the given records of that workload differ.
    """
    varied = {
        workload: {
            name
            for name in {name for cell in own for name in cell["params"]}
            if len({json.dumps(cell["params"].get(name)) for cell in own}) > 1
        }
        for workload, own in group_by(cells, lambda cell: cell["workload"]).items()
    }
    return lambda cell: title(cell, varied[cell["workload"]])


def title(cell: Record, params: Collection[str]) -> str:
    """Return a record's name with the given parameters, such as "slab cuda f32 n=1e6 layers=10"."""
    protocol = cell["protocol"]["name"]
    words = [] if CELL.matches(cell) else [cell["kind"], "of"]
    words += [cell["workload"], label(cell), cell["precision"], f"n={units.size(cell['n'])}"]
    shown = {k: v for k, v in cell["params"].items() if k in params and v is not None}
    words += [f"{name}={param_text(value)}" for name, value in shown.items()]
    if protocol not in (DEFAULT_PROTOCOL, DEFAULT_ENERGY_PROTOCOL):
        words.append(f"({protocol})")
    return " ".join(words)
