"""`kernelwatt status`: show which of a study's cells a run would measure, and why."""

import json
from collections import Counter

from kernelwatt.analysis import cell_names
from kernelwatt.api.errors import BadInput
from kernelwatt.config import loader, study
from kernelwatt.execution.destination import Destination
from kernelwatt.planning.expansion import expand
from kernelwatt.planning.staleness import CellState, cell_states
from kernelwatt.records.key import group_by
from kernelwatt.records.kinds import CELL, SEARCH
from kernelwatt.text import printable

MAX_LISTED_CELLS = 12
"""How many cells are listed under each reason."""
_OTHERS = "Ceilings, energy and profiles"


def show(name: str, profile: str | None, deployment: str | None, as_json: bool) -> None:
    """Print which of a study's cells a run would measure or skip, and why."""
    if profile not in (None, "slurm") or deployment not in (None, "conda"):
        raise BadInput("status takes only --profile slurm and --sdm conda")
    destination = Destination(bool(profile), bool(deployment), is_preview=True)
    loaded = study.load([loader.read(study.find(name))])
    found = list(cell_states(expand(loaded, destination.select)))
    if as_json:
        print(json.dumps({"study": loaded.name, "cells": list(map(_as_json, found))}))
        return
    title = cell_names.titles([cell.record for cell in found])
    for state in ("skipped", "stale"):
        due = (cell for cell in found if cell.state == state)
        for reasons, group in group_by(due, lambda cell: "; ".join(cell.reasons)).items():
            print(printable(f"{state.capitalize()}: {reasons}"))
            lines = Counter(f"{title(cell.record)} on {cell.record['device']}" for cell in group)
            for line, count in list(lines.items())[:MAX_LISTED_CELLS]:
                print(f"  {printable(line)}" + f" ({count} repeats)" * (count > 1))
            if len(lines) > MAX_LISTED_CELLS:
                print(f"  and {len(lines) - MAX_LISTED_CELLS} more, which --json lists")
    headings = {CELL.name: "Cells", SEARCH.name: "Searches"}
    by_heading = group_by(found, lambda cell: headings.get(cell.record["kind"], _OTHERS))
    for heading in (_OTHERS, "Searches", "Cells"):
        counts = Counter(cell.state for cell in by_heading.get(heading, []))
        if counts or (heading == "Cells" and "Searches" not in by_heading):
            print(f"{heading}:", ", ".join(f"{n} {state}" for state, n in counts.items()) or "none")


def _as_json(cell: CellState) -> dict[str, object]:
    which = {"kind": cell.record["kind"], "repeat": cell.record["repeat"]}
    return cell_names.as_json(cell.record) | which | {"state": cell.state, "reasons": cell.reasons}
