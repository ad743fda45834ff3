"""A bundle as a pandas DataFrame."""

import os
from pathlib import Path

import pandas as pd

from kernelwatt.analysis.table import COLUMNS, rows
from kernelwatt.records import bundle

_TYPES = {
    "Int64": ("n", "ranks", "repeat", "repeats", "samples", "peak_device_bytes", "cpu_threads"),
    "float64": (
        *(name for name in COLUMNS if name.endswith(("_s", "joules_per_unit"))),
        *("rate", "limit_share"),
    ),
    "boolean": ("in_cache",),
}


def load(path: str | os.PathLike[str]) -> pd.DataFrame:
    """A row for each cell of a bundle, with the columns of cells.csv and its whole `record`.

    A figure that was not measured is missing, never zero. Raises `kernelwatt.BadInput` for a file
    that cannot be read, a damaged line, or a format that is newer than this kernelwatt.
    """
    records = bundle.read(Path(path).expanduser())
    table = list(rows(records))
    types = {name: kind for kind, names in _TYPES.items() for name in names}
    columns = {
        name: pd.Series([row.get(name) for row in table], dtype=types.get(name)) for name in COLUMNS
    }
    cells = [record for record in records if record["kind"] == "cell"]
    return pd.DataFrame({**columns, "record": pd.Series(cells, dtype=object)})
