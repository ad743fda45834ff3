"""How the commands name a cell."""

import json
from collections.abc import Callable
from typing import Any

from kernelwatt.analysis.groups import label, shown
from kernelwatt.records.key import group_by
from kernelwatt.records.schema import Record
from kernelwatt.report import units


def as_json(cell: Record) -> dict[str, Any]:
    fields: dict[str, Any] = dict(cell)
    names = "device", "workload", "backend", "precision", "n", "params", "ranks"
    return {name: fields[name] for name in names} | {"protocol": cell["protocol"]["name"]}


def titles(cells: list[Record]) -> Callable[[Record], str]:
    """A title has only the parameters in which these cells of its workload differ."""
    varied = {
        workload: {
            name
            for name in {name for cell in own for name in cell["params"]}
            if len({json.dumps(cell["params"].get(name)) for cell in own}) > 1
        }
        for workload, own in group_by(cells, lambda cell: cell["workload"]).items()
    }

    def title(cell: Record) -> str:
        words = [cell["workload"], label(cell), cell["precision"], f"n={units.size(cell['n'])}"]
        words += [f"{k}={shown(v)}" for k, v in cell["params"].items() if k in varied[words[0]]]
        protocol = cell["protocol"]["name"]
        kind = "" if cell["kind"] == "cell" else f"{cell['kind']} of "
        return kind + " ".join(words + [f"({protocol})"] * (protocol not in _USUAL))

    return title


_USUAL = ("adaptive", "sustained")
