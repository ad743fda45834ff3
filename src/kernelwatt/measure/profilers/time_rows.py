"""What the rows of those tables mean: their category, and their figures in seconds."""

import math
import re
from collections.abc import Iterator

from kernelwatt.api.errors import BadInput
from kernelwatt.measure.profilers import numbers, time_tables
from kernelwatt.measure.profilers.lines import Line
from kernelwatt.measure.profilers.summary import ELLIPSES, Row
from kernelwatt.measure.profilers.time_layout import COUNTS, NUMERIC, number_and_unit
from kernelwatt.measure.profilers.time_tables import Table, beyond_100
from kernelwatt.records.profile import Category, Entry

_API_NAME = re.compile(r"cu(da)?[A-Z]\w*")
_GPU = "GPU activities"
_GROUPS = {
    **dict.fromkeys(("gpu activities", "cuda_kernel", "memory_oper"), _GPU),
    **dict.fromkeys(("api calls", "cuda_api"), "API calls"),
}


def read(lines: list[Line], notes: list[str]) -> list[Row] | None:
    """None if there is no such table. Only tables of different processes are added up."""
    tables = time_tables.find(lines)
    if not tables:
        return None
    counted: dict[Category, list[tuple[Table, list[Row]]]] = {}
    for table in tables:
        if not table.rows:
            raise BadInput(f"line {table.header.number}: no row follows; is the file cut off?")
        _check_complete(table, notes)
        rows = list(_rows(table))
        for category in dict.fromkeys(row.category for row in rows):
            own = [row for row in rows if row.category == category]
            earlier = counted.setdefault(category, [])
            if not any(_is_another_view(table, own, *other) for other in earlier):
                earlier.append((table, own))
    for category, parts in counted.items():
        if len(parts) > 1:
            where = ", ".join(str(table.header.number) for table, _ in parts)
            notes.append(f"the {category} in the tables of lines {where} are added up")
    return [row for parts in counted.values() for _, own in parts for row in own]


def _is_another_view(table: Table, rows: list[Row], other: Table, its_rows: list[Row]) -> bool:
    """nsys can list one capture's calls in several reports, even under the same header."""
    calls = [sum(row.entry["calls"] for row in part) for part in (rows, its_rows)]
    totals = [math.fsum(row.entry["total_s"] or 0 for row in part) for part in (rows, its_rows)]
    is_same = calls[0] == calls[1] and math.isclose(totals[0], totals[1], rel_tol=1e-9)
    return is_same or table.layout.columns != other.layout.columns


def _rows(table: Table) -> Iterator[Row]:
    cells_by_column = [(c, number_and_unit(cells[c])[0]) for _, cells in table.rows for c in cells]
    locale = numbers.Locale(
        (cell for column, cell in cells_by_column if column in NUMERIC),
        (cell for column, cell in cells_by_column if column in COUNTS),
    )
    group = _group_of(table)
    for line, cells in table.rows:
        group = cells.get("type") or cells.get("category") or group
        if kind := _GROUPS.get(group.lower()):
            is_copy = cells["name"].startswith("[CUDA ") or "count" in cells
            category: Category = "api" if kind != _GPU else "copies" if is_copy else "kernels"
            yield Row(category, _entry(table, line, cells, locale))


def _group_of(table: Table) -> str:
    """For rows that do not state it. nsys lists system calls under the same header as CUDA's."""
    columns, names = table.layout.columns, [cells["name"] for _, cells in table.rows]
    if "instances" in columns or any(name.startswith("[CUDA ") for name in names):
        return _GPU
    if "calls" not in columns:
        return ""
    if table.layout.is_nvprofs:
        return "API calls" if _API_NAME.fullmatch(names[0]) else _GPU
    return "API calls" if any(map(_API_NAME.fullmatch, names)) else ""


def _entry(table: Table, line: Line, cells: dict[str, str], locale: numbers.Locale) -> Entry:
    seconds = {}
    for column in filter(cells.__contains__, ("total", "mean", "min", "max")):
        if not (unit := table.layout.unit(column, cells[column])):
            raise BadInput(f"line {line.number}: its times have no unit; is a row of units lost?")
        seconds[column] = locale.seconds(number_and_unit(cells[column])[0], unit, line.number)
    calls = locale.count(next(cells[c] for c in COUNTS if c in cells), line.number)
    if not calls:
        raise BadInput(f"line {line.number}: this row is damaged: it counts no call")
    return Entry(
        name=cells["name"],
        calls=calls,
        total_s=seconds["total"],
        min_s=seconds.get("min"),
        max_s=seconds.get("max"),
    )


def _check_complete(table: Table, notes: list[str]) -> None:
    last, cells = table.rows[-1]
    name = cells["name"]
    is_open = any(name.count(a) > name.count(b) for a, b in ("()", "[]"))
    is_closed = last.text.rstrip(" ,;\t").endswith(('"', ")", "]", "|"))
    is_short = beyond_100(table.percents[-1]) < 0
    is_cut = not name.endswith(ELLIPSES) and (is_open or (is_short and not is_closed))
    if last.is_unfinished and is_cut:
        raise BadInput(f"line {last.number}: the file is cut off here, before the table's end")
    notes += [
        f"the table of line {table.header.number} accounts for only {sum(percents):.1f}% of its"
        " time: it is an excerpt, or cut off"
        for percents in table.percents
        if beyond_100(percents) < 0
    ]
