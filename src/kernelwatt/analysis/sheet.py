"""CSV that is safe to open in a spreadsheet."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain


def csv_text(columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> str:
    """A column that a row lacks is left empty."""
    return rows_text(chain([columns], (map(row.get, columns) for row in rows)))


def rows_text(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(map(_inert, row) for row in rows)
    return text.getvalue()


def _inert(value: object) -> object:
    """A spreadsheet runs text that starts like a formula, unless an apostrophe comes first."""
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{value}"
    return value
