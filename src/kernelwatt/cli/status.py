"""`kernelwatt status`."""

import json
from collections import Counter

from kernelwatt.api.errors import BadInput
from kernelwatt.cli import cells
from kernelwatt.config import loader, study
from kernelwatt.execution.destination import Destination
from kernelwatt.planning.expansion import expand
from kernelwatt.planning.staleness import CellState, cell_states
from kernelwatt.records.key import group_by
from kernelwatt.text import printable

MOST_CELLS = 12
"""For one reason."""


def show(name: str, profile: str | None, deployment: str | None, as_json: bool) -> None:
    if profile not in (None, "slurm") or deployment not in (None, "conda"):
        raise BadInput("status takes only --profile slurm and --sdm conda")
    destination = Destination(bool(profile), bool(deployment), is_preview=True)
    loaded = study.load([loader.read(study.find(name))])
    found = list(cell_states(expand(loaded, destination.select)))
    if as_json:
        print(json.dumps({"study": loaded.name, "cells": list(map(_as_json, found))}))
        return
    title = cells.titles([own.record for own in found])
    for state in ("skipped", "stale"):
        due = (own for own in found if own.state == state)
        for reasons, group in group_by(due, lambda own: "; ".join(own.reasons)).items():
            print(printable(f"{state.capitalize()}: {reasons}"))
            lines = Counter(f"{title(own.record)} on {own.record['device']}" for own in group)
            for line, count in list(lines.items())[:MOST_CELLS]:
                print(f"  {printable(line)}" + f" ({count} repeats)" * (count > 1))
            if len(lines) > MOST_CELLS:
                print(f"  and {len(lines) - MOST_CELLS} more, which --json lists")
    for heading, is_cell in (("Ceilings, energy and profiles", False), ("Cells", True)):
        counts = Counter(own.state for own in found if (own.record["kind"] == "cell") == is_cell)
        if counts or is_cell:
            print(f"{heading}:", ", ".join(f"{n} {state}" for state, n in counts.items()) or "none")


def _as_json(own: CellState) -> dict[str, object]:
    which = {"kind": own.record["kind"], "repeat": own.record["repeat"]}
    return cells.as_json(own.record) | which | {"state": own.state, "reasons": own.reasons}
