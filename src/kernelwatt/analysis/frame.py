"""Turn records into a pandas DataFrame, and back."""

import os
from collections.abc import Hashable, Mapping
from pathlib import Path
from typing import Any, get_type_hints

import pandas as pd

from kernelwatt.analysis.cells_csv import COLUMNS, rows
from kernelwatt.analysis.frame_display import Cells
from kernelwatt.analysis.groups import key_in_bundle, machine
from kernelwatt.analysis.tuning import family
from kernelwatt.api.errors import BadInput
from kernelwatt.records import bundle
from kernelwatt.records.codec import encode
from kernelwatt.records.key import Axes, group_by
from kernelwatt.records.kinds import CEILING, CELL, KINDS, SEARCH
from kernelwatt.records.schema import Record

_INTEGER_AXES = [name for name, hint in get_type_hints(Axes).items() if hint in (int, int | None)]
_TYPES = {
    "Int64": (
        "n",
        *_INTEGER_AXES,
        "repeat",
        "repeats",
        "samples",
        "peak_device_bytes",
        "peak_host_bytes",
        "cpu_threads",
    ),
    "float64": (
        *(name for name in COLUMNS if name.endswith(("_s", "joules_per_unit"))),
        *("rate", "limit_share"),
    ),
    "boolean": ("in_cache", "winner"),
    "bool": ("ranked",),
}


class _Cell(dict[str, Any]):
    """A record in the column `record`, with what its report needs besides.

    A DataFrame's own attributes would not survive `pd.concat`.
    """

    related: list[Record]
    """Its machine's ceilings, and its energy records, profiles and searches. They have no rows."""
    source: str


def load(path: str | os.PathLike[str]) -> pd.DataFrame:
    """Read a bundle into a DataFrame with one row for each cell.

    Args:
        path: A bundle, such as "reports/speed/records.jsonl".

    Returns:
        The columns of cells.csv, and a `record` column that holds each cell's whole record. A value
        that was not measured is missing, never zero. `cells[cells.ranked]` selects the cells that
        have a time which is not in doubt.

    Raises:
        BadInput: The file cannot be read, has a damaged line, or was written in a format that is
            newer than this kernelwatt.
    """
    return frame_of(bundle.read(Path(path).expanduser()))


def frame_of(records: list[Record], sources: Mapping[str, str] | None = None) -> pd.DataFrame:
    """Return the frame of these records. `sources` has the code of `bench`'s functions by name."""
    table = list(rows(records))
    types = {name: kind for kind, names in _TYPES.items() for name in names}
    columns = {
        name: pd.Series([row.get(name) for row in table], dtype=types.get(name)) for name in COLUMNS
    }
    ceilings = group_by(CEILING.select(records), machine)
    searches = group_by(SEARCH.select(records), family)
    others = group_by(
        (r for r in records if KINDS.get(r["kind"]) not in (CELL, CEILING, SEARCH)), _cell
    )
    cells = [_Cell(record) for record in CELL.select(records)]
    for cell, record in zip(cells, CELL.select(records), strict=True):
        cell.related = [*ceilings.get(machine(record), []), *others.get(_cell(record), [])]
        cell.related += searches.get(family(record), [])
        cell.source = (sources or {}).get(record["backend"], "")
    return Cells({**columns, "record": pd.Series(cells, dtype=object)})


def records_in(frames: Any) -> list[Record]:
    """Return the cells of a frame or of several, with their ceilings, energies and profiles.

    Raises:
        BadInput: They are not frames of cells, or have no rows.
    """
    cells: list[Any] = []
    for frame in frames if isinstance(frames, list | tuple) else [frames]:
        has_records = isinstance(frame, pd.DataFrame) and "record" in frame
        if not (has_records and all(isinstance(cell, dict) for cell in frame["record"])):
            raise BadInput("expected a frame from bench or load, with its column `record`")
        cells += list(frame["record"])
    if not cells:
        raise BadInput("the frame has no rows")
    related = {id(own): own for cell in cells for own in getattr(cell, "related", [])}
    # Frames that were joined may overlap.
    return list({encode(record): record for record in (*cells, *related.values())}.values())


def _cell(record: Record) -> Hashable:
    return key_in_bundle(record, "kind", "protocol", "repeat")
