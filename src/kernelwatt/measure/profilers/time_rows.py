"""Convert the tables of `nsys stats` and nvprof into rows with a category and times in seconds."""

import math
import re
from collections.abc import Iterator

from kernelwatt.api.errors import BadInput
from kernelwatt.measure.profilers import numbers, time_tables
from kernelwatt.measure.profilers.lines import Line
from kernelwatt.measure.profilers.summary import ELLIPSES, Row
from kernelwatt.measure.profilers.time_layout import COUNT_COLUMNS, NUMERIC_COLUMNS, number_and_unit
from kernelwatt.measure.profilers.time_tables import TimeTable, excess_over_100
from kernelwatt.records.profile import Category, Entry

_API_NAME = re.compile(r"cu(da)?[A-Z]\w*")
_GPU = "GPU activities"
_GROUPS = {
    **dict.fromkeys(("gpu activities", "cuda_kernel", "memory_oper"), _GPU),
    **dict.fromkeys(("api calls", "cuda_api"), "API calls"),
}


def read(lines: list[Line], notes: list[str]) -> list[Row] | None:
    """Return the rows of all tables of times, or None if the lines hold no such table.

    Tables of different processes are added up, but of several reports on one capture only the first
    counts. Remarks for the user are appended to `notes`. A damaged table raises BadInput.
    """
    tables = time_tables.find(lines)
    if not tables:
        return None
    counted: dict[Category, list[tuple[TimeTable, list[Row]]]] = {}
    for table in tables:
        if not table.rows:
            raise BadInput(
                f"line {table.header.number}: no row follows this header; is the file cut off?"
            )
        _check_complete(table, notes)
        rows = list(_rows(table))
        for category in dict.fromkeys(row.category for row in rows):
            category_rows = [row for row in rows if row.category == category]
            earlier = counted.setdefault(category, [])
            if not any(_is_same_capture(table, category_rows, *other) for other in earlier):
                earlier.append((table, category_rows))
    for category, parts in counted.items():
        if len(parts) > 1:
            where = ", ".join(str(table.header.number) for table, _ in parts)
            notes.append(f"the {category} in the tables of lines {where} are added up")
    return [
        row for parts in counted.values() for _, category_rows in parts for row in category_rows
    ]


def _is_same_capture(
    table: TimeTable, rows: list[Row], other: TimeTable, other_rows: list[Row]
) -> bool:
    """Return whether two tables report the same calls, which must not be counted twice.

    nsys can list the calls of one capture in several reports, even under the same header.
    """
    calls = [sum(row.entry["calls"] for row in part) for part in (rows, other_rows)]
    totals = [math.fsum(row.entry["total_s"] or 0 for row in part) for part in (rows, other_rows)]
    is_same = calls[0] == calls[1] and math.isclose(totals[0], totals[1], rel_tol=1e-9)
    return is_same or table.layout.columns != other.layout.columns


def _rows(table: TimeTable) -> Iterator[Row]:
    cells_by_column = [(c, number_and_unit(cells[c])[0]) for _, cells in table.rows for c in cells]
    locale = numbers.Locale(
        (cell for column, cell in cells_by_column if column in NUMERIC_COLUMNS),
        (cell for column, cell in cells_by_column if column in COUNT_COLUMNS),
    )
    group = _group_of(table)
    for line, cells in table.rows:
        group = cells.get("type") or cells.get("category") or group
        if kind := _GROUPS.get(group.lower()):
            is_copy = cells["name"].startswith("[CUDA ") or "count" in cells
            category: Category = "api" if kind != _GPU else "copies" if is_copy else "kernels"
            yield Row(category, _entry(table, line, cells, locale))


def _group_of(table: TimeTable) -> str:
    """Guess whether a table lists GPU activities or CUDA API calls, or return "" for neither.

    This is for rows without a type or category. It looks at the names too, because nsys lists
    system calls under the same header as CUDA calls.
    """
    columns, names = table.layout.columns, [cells["name"] for _, cells in table.rows]
    if "instances" in columns or any(name.startswith("[CUDA ") for name in names):
        return _GPU
    if "calls" not in columns:
        return ""
    if table.layout.from_nvprof:
        is_api = "== API calls:" in table.title or _API_NAME.fullmatch(names[0])
        return "API calls" if is_api else _GPU
    return "API calls" if any(map(_API_NAME.fullmatch, names)) else ""


def _entry(table: TimeTable, line: Line, cells: dict[str, str], locale: numbers.Locale) -> Entry:
    seconds = {}
    for column in filter(cells.__contains__, ("total", "mean", "min", "max")):
        if not (unit := table.layout.unit(column, cells[column])):
            raise BadInput(f"line {line.number}: its times have no unit; is the units row missing?")
        seconds[column] = locale.seconds(number_and_unit(cells[column])[0], unit, line.number)
    calls = locale.count(next(cells[c] for c in COUNT_COLUMNS if c in cells), line.number)
    if not calls:
        raise BadInput(f"line {line.number}: this row is damaged: its number of calls is 0")
    return Entry(
        name=cells["name"],
        calls=calls,
        total_s=seconds["total"],
        min_s=seconds.get("min"),
        max_s=seconds.get("max"),
    )


def _check_complete(table: TimeTable, notes: list[str]) -> None:
    """Raise BadInput if the last row is cut off, and add a note if rows seem to be missing."""
    last, cells = table.rows[-1]
    name = cells["name"]
    has_open_bracket = any(name.count(a) > name.count(b) for a, b in ("()", "[]"))
    is_closed = last.text.rstrip(" ,;\t").endswith(('"', ")", "]", "|"))
    is_below_100 = excess_over_100(table.percents[-1]) < 0
    is_cut = not name.endswith(ELLIPSES) and (has_open_bracket or (is_below_100 and not is_closed))
    if last.is_unfinished and is_cut:
        raise BadInput(f"line {last.number}: the file is cut off here, before the table's end")
    notes += [
        f"the table of line {table.header.number} accounts for only {sum(percents):.1f}% of its"
        " time: it is an excerpt, or cut off"
        for percents in table.percents
        if excess_over_100(percents) < 0
    ]
