"""Read a table of bodies from CSV or similar text, as spreadsheets and scripts save it."""

from array import array
from collections import deque
from typing import NamedTuple

import numpy as np

from kernelwatt.api.errors import BadInput
from kernelwatt.api.problem import Array
from kernelwatt.workloads.common.table_numbers import NUMBER, DecimalMarks, finite_number, number_in
from kernelwatt.workloads.nbody import _totals
from kernelwatt.workloads.nbody._columns import COLUMNS
from kernelwatt.workloads.nbody._layout import MASS
from kernelwatt.workloads.nbody._table import Table

SKIMMED_BODIES = 1000


class Bodies(NamedTuple):
    """The bodies that were read from a file."""

    start: Array
    """The initial state in f64, with one column per body."""
    rows: list[int]
    """Each body's row in the file, counted from 1 as in a spreadsheet, for error messages."""


def read_bodies(text: str, only_start: bool = False) -> Bodies:
    """Parse a table whose header row names COLUMNS, in any order, or raise BadInput.

    Rows above the header, blank rows, comments, labelled totals and extra columns are ignored.
    Numbers may have a decimal point or a decimal comma. With `only_start`, every body's row is
    found, but only the values of the first SKIMMED_BODIES are read.
    """
    table, marks = Table(text), DecimalMarks()
    values, rows, labelled = array("d"), list[int](), []
    last_names = deque[str](maxlen=2)
    for row, cells in table.rows():
        if (name := _name(cells, table)) and _totals.LABEL.fullmatch(name):
            own = [number_in(cells[place]) for place in table.places]
            labelled.append(_totals.LabelledRow(row, name, own))
            continue
        if not only_start or len(rows) < SKIMMED_BODIES:
            values.extend(_body(row, [cells[place] for place in table.places], marks))
        rows.append(row)
        last_names.append(name)
    if not rows:
        raise BadInput(f"there is no body below the column names in row {table.header_row}")
    bodies = np.array(values).reshape(-1, len(COLUMNS))
    if len(bodies) == len(rows):
        marks.check(table.delimiter)
        for summary in labelled:
            _totals.check_labelled(summary, bodies)
        _totals.check_last_rows(bodies, rows, list(last_names))
    return Bodies(bodies.T, rows)


def skim_bodies(text: str) -> Bodies:
    """Return what planning needs of a large table: every body's row, and the first ones' values."""
    return read_bodies(text, only_start=True)


def _name(cells: list[str], table: Table) -> str:
    """Return the row's name or label: its first text outside the columns of values, or ""."""
    for place in (0, *table.other_places):  # a label may stand in place of the first value
        if cells[place] and not NUMBER.fullmatch(cells[place].replace("\N{MINUS SIGN}", "-")):
            return cells[place]
    return ""


def _body(row: int, cells: list[str], marks: DecimalMarks) -> list[float]:
    named = zip(COLUMNS, cells, strict=True)
    body = [finite_number(cell, f"row {row}, {column}", marks) for column, cell in named]
    if body[MASS] < 0:
        raise BadInput(f"row {row}, mass: {body[MASS]:g} is negative")
    return body
