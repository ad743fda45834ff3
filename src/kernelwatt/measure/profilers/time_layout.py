"""The layout of a table of times from `nsys stats` or nvprof: its header, and its rows' cells."""

import re
from dataclasses import dataclass

from kernelwatt.measure.profilers import numbers
from kernelwatt.measure.profilers.lines import DELIMITERS, Line

# Each column by the names that it has had.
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
COUNTS = ("instances", "calls", "count")
TIMES = ("total", "mean", "median", "min", "max", "deviation")
NUMERIC = ("percent", *COUNTS, *TIMES)
_XYZ = r"(\d+ +\d+ +\d+) +"
_ALIGNED = {"type": r"(?:([A-Za-z][^:]*): *)?", "grid": _XYZ, "block": _XYZ}
_SUFFIX = re.compile(r"(.*?) *(%|[nuµμm]?s)?")


@dataclass
class Layout:
    columns: list[str]
    """Those that were added in a spreadsheet are ''."""
    units: dict[str, str]
    """By column. nsys gives them in the header; nvprof in a row below it, or in each cell."""
    delimiter: str | None
    """None where spaces align the columns."""
    is_nvprofs: bool

    def cells(self, line: Line) -> dict[str, str] | None:
        """A row's cells by column, if it has them all."""
        if self.delimiter is None:
            options = [self._aligned(line.text, gap) for gap in (" {2,}", " +")]
            return next((c for c in options if c and is_numeric(c)), options[0])
        cells = line.cells(self.delimiter) or []
        last = max(index for index, column in enumerate(self.columns) if column)
        if self.delimiter == "|":  # a name may hold one
            cells[last:] = ["|".join(cells[last:])] * (len(cells) > last)
        if len(cells) <= last or any(cells[len(self.columns) :]):
            return None
        return {column: cell for column, cell in zip(self.columns, cells, strict=False) if column}

    def unit(self, column: str, cell: str) -> str | None:
        own = numbers.time_unit(number_and_unit(cell)[1])
        return own or self.units.get(column) or self.units.get("total")

    def _aligned(self, text: str, gap: str) -> dict[str, str] | None:
        rest = text.replace("\t", "  ").strip()
        cells = {}
        for column in self.columns[:-1]:
            found = re.match(_ALIGNED.get(column, f"(.+?){gap}"), rest)
            if not found:
                return None
            cells[column], rest = found[1] or "", rest[found.end() :]
        return cells | {self.columns[-1]: rest}


def layout_of(line: Line) -> Layout | None:
    """None unless the line is the header of such a table."""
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
        if heading and not found and "name" not in columns:  # the tools put the name last
            return None
        column = next(key for key in _COLUMNS if found[key]) if found else ""
        if found and found["unit"] == "%":
            column = "percent"
        elif found and found["unit"]:
            if not (unit := numbers.time_unit(found["unit"])):
                return None
            units[column] = unit
        elif heading.lower() == "total time":  # nsys, before its headers had units
            units[column] = "ns"
        columns.append(column)
    if {"total", "name"} <= set(columns) and len(set(columns) & set(COUNTS)) == 1:
        return Layout(columns, units, delimiter, is_nvprofs=not units)
    return None


def number_and_unit(cell: str) -> tuple[str, str]:
    found = _SUFFIX.fullmatch(cell)
    return (found[1], found[2] or "") if found else (cell, "")


def is_number(cell: str) -> bool:
    return bool(numbers.readings(number_and_unit(cell)[0]))


def is_numeric(cells: dict[str, str]) -> bool:
    return all(is_number(cell) for column, cell in cells.items() if column in NUMERIC)
