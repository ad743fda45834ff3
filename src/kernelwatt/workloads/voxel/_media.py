"""Read a table of media from CSV or similar text, as spreadsheets and scripts save it."""

import re

from kernelwatt.api.errors import BadInput, quote
from kernelwatt.workloads.common.delimited_table import DelimitedTable, Row
from kernelwatt.workloads.common.table_numbers import NUMBER, DecimalMarks, finite_number, number_in
from kernelwatt.workloads.voxel import _media_columns
from kernelwatt.workloads.voxel._media_columns import COEFFICIENTS, COLUMNS, Column, length_mm
from kernelwatt.workloads.voxel._scene import Medium

MIN_INDEX, MAX_INDEX = 0.1, 10

Media = dict[int, Medium]
"""The medium of each label, with its coefficients per mm."""


def read_media(text: str) -> Media:
    """Parse a table whose header row names COLUMNS, in any order, or raise BadInput."""
    table, marks = DelimitedTable(text, COLUMNS, _media_columns.column_of, "medium"), DecimalMarks()
    columns = _media_columns.find_columns(table.names, table.header_row)
    rows = list(table.data_rows([column.place for column in columns.values()]))
    if rows and not any(NUMBER.fullmatch(rows[0][1][own.place]) for own in columns.values()):
        columns |= _with_units(columns, rows.pop(0))
    if not rows:
        raise BadInput(f"there is no medium below the column names in row {table.header_row}")
    lengths = {name: _length_mm(name, columns[name], text) for name in COEFFICIENTS}
    media, row_of = Media(), dict[int, int]()
    for row, cells in rows:
        label = _label(cells[columns["label"].place], row, marks)
        if row_of.setdefault(label, row) != row:
            raise BadInput(f"row {row_of[label]} and row {row} both have label {label}: keep one")
        medium = Medium._make(
            finite_number(cells[columns[name].place], f"row {row}, {name}", marks)
            for name in Medium._fields
        )
        if fault := _fault(medium):
            raise BadInput(f"row {row}, {fault}")
        media[label] = medium._replace(
            mua=medium.mua / lengths["mua"], mus=medium.mus / lengths["mus"]
        )
    marks.check(table.delimiter)
    return media


def _with_units(columns: dict[str, Column], units_row: Row) -> dict[str, Column]:
    """Return the coefficients' columns with the units from a row below their names."""
    (row, cells), changed = units_row, {}
    for name in COEFFICIENTS:
        place, above = columns[name]
        if unit := cells[place].strip("-"):
            if not length_mm(unit) or (above and length_mm(above) != length_mm(unit)):
                fix = "state one unit for it, out of 1/mm, 1/cm, 1/m and 1/um"
                raise BadInput(f"row {row}, {name}: {quote(unit)} cannot be its unit: {fix}")
            changed[name] = Column(place, unit)
    return changed


def _length_mm(name: str, column: Column, text: str) -> float:
    """Return the length that a coefficient is given per. It is 1 mm unless the table says more."""
    if length := length_mm(column.unit):
        return length
    for row, line in enumerate(text.split("\n"), start=1):
        if unit := _media_columns.other_unit_in(line):
            raise BadInput(
                f"row {row} mentions {quote(unit)}, but the column {name} states no unit: name it"
                f" '{name} (1/mm)' or '{name} (1/cm)', whichever is right"
            )
    return 1


def _label(cell: str, row: int, marks: DecimalMarks) -> int:
    if re.fullmatch(r"[0-9]{1,30}", cell):  # a float would round a 64-bit label
        return int(cell)
    if not ((value := number_in(cell)) >= 0 and value.is_integer()):
        cause = f"{quote(cell)} is not a whole number from 0 up" if cell else "the value is missing"
        raise BadInput(f"row {row}, label: {cause}")
    marks.see(cell, f"row {row}, label")
    return int(value)


def _fault(medium: Medium) -> str:
    for name in COEFFICIENTS:
        if (value := getattr(medium, name)) < 0:
            return f"{name}: {value:g} is negative"
    if not -1 <= medium.g <= 1:
        return f"g: {medium.g:.12g} is not from -1 to 1"
    if not MIN_INDEX <= medium.n <= MAX_INDEX:
        return f"n: {medium.n:.12g} is not a refractive index from {MIN_INDEX} to {MAX_INDEX}"
    return ""
