"""Parse the header of a table of times from `nsys stats` or nvprof, and split its rows."""

import re
from dataclasses import dataclass

from kernelwatt.measure.profilers import numbers
from kernelwatt.measure.profilers.lines import DELIMITERS, Line

# For each column, its headings in the various versions of the two profilers.
_COLUMNS = {
    "type": "type",
    "total": "total time|time",
    "instances": "instances",
    "calls": "num calls|calls",
    "count": "count|operations",
    "mean": "average|avg",
    "median": "median|med",
    "min": "minimum|min",
    "max": "maximum|max",
    "deviation": "stddev",
    "grid": "gridxyz",
    "block": "blockxyz",
    "category": "category",
    "name": "name|operation",
}
_HEADING = re.compile(
    "(?:" + "|".join(rf"(?P<{key}>{names})" for key, names in _COLUMNS.items()) + r")\b"
    r"(?: *\((?P<unit>[^)]*)\))?",
    re.IGNORECASE,
)
COUNT_COLUMNS = ("instances", "calls", "count")
TIME_COLUMNS = ("total", "mean", "median", "min", "max", "deviation")
NUMERIC_COLUMNS = ("percent", *COUNT_COLUMNS, *TIME_COLUMNS)
_XYZ = r"(\d+ +\d+ +\d+) +"
# Cells of a space-aligned table that can be empty or hold spaces, and so need their own pattern.
_CELL_PATTERNS = {"type": r"(?:([A-Za-z][^:]*): *)?", "grid": _XYZ, "block": _XYZ}
_SUFFIX = re.compile(r"(.*?) *(%|[nuµμm]?s)?")


@dataclass
class Layout:
    """The columns, units and delimiter of one table."""

    columns: list[str]
    """The name of each column, or "" for one that the user added in a spreadsheet."""
    units: dict[str, str]
    """The time unit of each column.

    nsys gives the units in the header. nvprof gives them in the row below it, or in each cell.
    """
    delimiter: str | None
    """The character between cells, or None if the columns are aligned with spaces."""
    from_nvprof: bool

    def cells(self, line: Line) -> dict[str, str] | None:
        """Return a row's cells by column name, or None if the line does not fit the columns."""
        if self.delimiter is None:
            wide, narrow = (self._aligned(line.text, gap) for gap in (" {2,}", " +"))
            # Single spaces may also group digits, as in "399 241". A row that is cut off would then
            # seem to have all its cells, with the rest of its numbers as its name.
            if line.is_unfinished and narrow and narrow["name"][:1].isdigit():
                return wide
            return next((c for c in (wide, narrow) if c and is_numeric(c)), wide)
        cells = line.cells(self.delimiter) or []
        last = max(index for index, column in enumerate(self.columns) if column)
        if self.delimiter == "|" and len(cells) > last:  # a kernel's name may contain "|"
            cells[last:] = ["|".join(cells[last:])]
        if len(cells) <= last or any(cells[len(self.columns) :]):
            return None
        return {column: cell for column, cell in zip(self.columns, cells, strict=False) if column}

    def unit(self, column: str, cell: str) -> str | None:
        """Return a cell's time unit: its own suffix, else its column's, else the total's."""
        suffix = numbers.time_unit(number_and_unit(cell)[1])
        return suffix or self.units.get(column) or self.units.get("total")

    def _aligned(self, text: str, gap: str) -> dict[str, str] | None:
        """Split a space-aligned row at each `gap`. The last column takes the rest of the line."""
        rest = text.replace("\t", "  ").strip()
        cells = {}
        for column in self.columns[:-1]:
            found = re.match(_CELL_PATTERNS.get(column, f"(.+?){gap}"), rest)
            if not found:
                return None
            cells[column], rest = found[1] or "", rest[found.end() :]
        return cells | {self.columns[-1]: rest}


def layout_of(line: Line) -> Layout | None:
    """Return the table's layout if the line is the header of a table of times, or else None."""
    if "time" not in line.text.lower():
        return None
    for delimiter in (*DELIMITERS, None):
        if delimiter:
            headings = line.cells(delimiter) or []
        else:
            text = " ".join(line.text.split())
            headings = [found[0] for found in _HEADING.finditer(text)]
            headings = headings if " ".join(headings) == text else []
        if layout := _layout(headings, delimiter):
            return layout
    return None


def _layout(headings: list[str], delimiter: str | None) -> Layout | None:
    columns, units = [], {}
    for heading in headings:
        found = _HEADING.fullmatch(heading)
        if heading and not found and "name" not in columns:  # a user's columns follow the name
            return None
        column = next(key for key in _COLUMNS if found[key]) if found else ""
        if found and found["unit"] == "%":
            column = "percent"
        elif found and found["unit"]:
            if not (unit := numbers.time_unit(found["unit"])):
                return None
            units[column] = unit
        elif heading.lower() == "total time":  # old versions of nsys print no units
            units[column] = "ns"
        columns.append(column)
    if {"total", "name"} <= set(columns) and len(set(columns) & set(COUNT_COLUMNS)) == 1:
        return Layout(columns, units, delimiter, from_nvprof=not units)
    return None


def number_and_unit(cell: str) -> tuple[str, str]:
    """Split a cell such as "1.5ms" into ("1.5", "ms"). The unit may be "%" or ""."""
    found = _SUFFIX.fullmatch(cell)
    return (found[1], found[2] or "") if found else (cell, "")


def is_number(cell: str) -> bool:
    """Return whether the cell holds a number, with or without a unit."""
    return bool(numbers.interpretations(number_and_unit(cell)[0]))


def is_numeric(cells: dict[str, str]) -> bool:
    """Return whether every numeric column of a row holds a number."""
    return all(is_number(cell) for column, cell in cells.items() if column in NUMERIC_COLUMNS)
