"""Read a table of bodies from CSV or similar text, as spreadsheets and scripts save it."""

import csv
import io
import math
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from kernelwatt.api.errors import BadInput, quote
from kernelwatt.api.problem import Array
from kernelwatt.workloads.nbody._layout import MASS

COLUMNS = ("x", "y", "z", "mass", "vx", "vy", "vz")
"""The required columns, in the order of a state's rows."""
_NEEDED = "mass, x, y, z, vx, vy and vz"
_DELIMITERS = ",;\t| "
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?", re.ASCII | re.IGNORECASE)
_MAYBE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
Row = tuple[int, list[str]]


class Bodies(NamedTuple):
    """The bodies that were read from a file."""

    start: Array
    """The initial state in f64, with one column per body."""
    rows: list[int]
    """Each body's row in the file, counted from 1 as in a spreadsheet, for error messages."""


def read_bodies(text: str) -> Bodies:
    """Parse a table whose header row names COLUMNS, in any order, or raise BadInput.

    Rows above the header, blank rows, comments and extra columns are ignored. Numbers may have a
    decimal point or a decimal comma.
    """
    delimiter, header_row, names = _header(text)
    places = [names.index(column) for column in COLUMNS]
    values, rows, marks = [], [], _DecimalMarks()
    for row, cells in _rows(text, delimiter):
        if row <= header_row or _is_comment(row, cells, 0 in places):
            continue
        if any("\n" in cell and cell.count(delimiter) >= len(COLUMNS) - 1 for cell in cells):
            raise BadInput(f"row {row} runs into the next row: is a quote left open?")
        if any(cells[len(names) :]):
            fix = "with decimal commas, separate the columns with semicolons"
            raise BadInput(f"row {row} has more values than row {header_row} has names: {fix}")
        cells += [""] * len(names)
        body = []
        for column, place in zip(COLUMNS, places, strict=True):
            body.append(_number(cells[place], where := f"row {row}, {column}"))
            marks.see(cells[place], where)
        if body[MASS] < 0:
            raise BadInput(f"row {row}, mass: {body[MASS]:g} is negative")
        values.append(body)
        rows.append(row)
    if not rows:
        raise BadInput(f"there is no body below the column names in row {header_row}")
    marks.check(delimiter)
    return Bodies(np.array(values).T, rows)


def _rows(text: str, delimiter: str) -> Iterator[Row]:
    """Yield the number and the cells of each row that is not blank."""
    # Neither numpy.savetxt's leading "# " nor a unit in brackets is a column of its own.
    if delimiter == " ":
        text = re.sub(r"(?m)^ *(#?) *", r"\1", text.replace("\t", " "))
        text = re.sub(r"(?<=[A-Za-z]) +[(\[][^)\]\n]{0,40}[)\]]", "", text)
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    row = 0
    try:
        for row, cells in enumerate(reader, start=1):
            if any(cells := [cell.strip() for cell in cells]):
                yield row, cells
    except csv.Error:
        raise BadInput(f"row {row + 1} never ends: is a quote left open?") from None


def _is_comment(row: int, cells: list[str], starts_with_a_value: bool) -> bool:
    """Return whether a row is a comment. A row that starts with an error such as #DIV/0! is not."""
    if not cells[0].startswith("#"):
        return False
    if sum(bool(_NUMBER.fullmatch(cell)) or cell.startswith("#") for cell in cells) < 4:
        return True
    if starts_with_a_value:
        return bool(_NUMBER.fullmatch(cells[0].lstrip("# ")))
    raise BadInput(f"row {row} may be a body or a comment: remove the #, or the row")


def _header(text: str) -> tuple[str, int, list[str]]:
    """Return the delimiter, the header's row number and its column names.

    The header is the first row that names the most COLUMNS, under any of the delimiters.
    """
    found, best = 0, ("", 0, list[str]())
    for delimiter in _DELIMITERS:
        for row, cells in _rows(text[:50_000], delimiter):
            names = [_name(cell) for cell in cells]
            if len({*names} & {*COLUMNS}) > found:
                found, best = len({*names} & {*COLUMNS}), (delimiter, row, names)
    delimiter, row, names = best
    if found < 2:
        raise BadInput(f"no row names the columns: start with a row of {_NEEDED}")
    for column in COLUMNS:
        if names.count(column) != 1:
            cause = f"two columns {column}" if column in names else f"no column {column}"
            raise BadInput(f"row {row} has {cause}: it needs each of {_NEEDED} once")
    return delimiter, row, names[: max(k for k, name in enumerate(names) if name) + 1]


def _name(cell: str) -> str:
    """Normalise a column name, dropping a unit in brackets and a comment's #."""
    name = re.sub(r"[(\[].*|[\s_#]", "", cell.casefold())
    return "mass" if name == "m" else name


def _number(cell: str, where: str) -> float:
    text = cell.replace("\N{MINUS SIGN}", "-")
    if not text:
        raise BadInput(f"{where}: the value is missing")
    if not _NUMBER.fullmatch(text) or not math.isfinite(value := float(text.replace(",", "."))):
        raise BadInput(f"{where}: {quote(cell)} is not a finite number, such as 1234.5 or 1234,5")
    return value


class _DecimalMarks:
    """Finds numbers such as 1.000 or 1,000, which could mean either one or a thousand.

    Which they mean depends on the rest of the file, so `see` collects evidence from every cell, and
    `check` raises BadInput if a number is still ambiguous.
    """

    def __init__(self) -> None:
        self._certain: set[str] = set()
        self._ambiguous: dict[str, str] = {}

    def see(self, cell: str, where: str) -> None:
        for mark in {*cell} & {".", ","}:
            if _MAYBE_THOUSANDS.fullmatch(cell):
                self._ambiguous.setdefault(mark, f"{where}: {quote(cell)}")
            else:
                self._certain.add(mark)

    def check(self, delimiter: str) -> None:
        for mark, where in self._ambiguous.items():
            others = {*self._certain, *self._ambiguous} - {mark}
            is_usual = mark == ("," if delimiter == ";" else ".")
            if mark not in self._certain and (others or not is_usual):
                raise BadInput(f"{where} may hold a thousands separator: save it without one")
