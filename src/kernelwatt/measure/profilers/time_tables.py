"""Find the tables of `nsys stats` and nvprof among whatever else a file holds."""

import math
import re
from dataclasses import dataclass, field

from kernelwatt.api.errors import BadInput
from kernelwatt.measure.profilers import numbers
from kernelwatt.measure.profilers.lines import Line
from kernelwatt.measure.profilers.time_layout import (
    COUNTS,
    NUMERIC,
    TIMES,
    Layout,
    is_number,
    is_numeric,
    layout_of,
    number_and_unit,
)

_START = r'[\s|",;]*((GPU activities|API calls)[\s":,;]*)?'
_COLUMN_WORDS = re.compile(r"Time|Avg|Average|Min|Max|Start|Duration|Count|Total|Name")


@dataclass
class Table:
    layout: Layout
    header: Line
    rows: list[tuple[Line, dict[str, str]]] = field(default_factory=list)
    percents: list[list[float]] = field(default_factory=lambda: [[]])
    """The rows' shares of the time. nvprof starts again with each type."""


def beyond_100(percents: list[float]) -> float:
    """By how much their sum is above or below 100, beyond what rounding can explain."""
    step = 1 if all(percent == int(percent) for percent in percents) else 0.05
    excess = math.fsum(percents) - 100 if percents else 0
    return math.copysign(max(abs(excess) - step * len(percents) - 1e-6, 0), excess)


def find(lines: list[Line]) -> list[Table]:
    tables: list[Table] = []
    table, by_range, last_own = None, False, 0
    for index, line in enumerate(lines):
        # nvprof repeats the calls of each NVTX range in tables of their own.
        if title := re.search(r"== (NVTX|Profiling) result:", line.text):
            by_range = title[1] == "NVTX"
        follows_row = index == last_own + 1
        if not by_range and (layout := layout_of(line)):
            tables.append(table := Table(layout, line))
            last_own = index
        elif by_range or _is_another_header(line):
            table = None
        elif table and _take(table, line, follows_row):
            last_own = index
    return tables


def _is_another_header(line: Line) -> bool:
    return len(_COLUMN_WORDS.findall(line.text)) >= 3 and not re.search(r"\d", line.text)


def _take(table: Table, line: Line, follows_row: bool) -> bool:
    """Take the line in if it is the table's. Refuse it if it was, and is damaged."""
    cells = table.layout.cells(line) or {}
    has_rows_form = bool(cells and cells["name"] and is_numeric(cells))
    if (has_rows_form and _take_row(table, line, cells, follows_row)) or _take_units(table, line):
        return True
    if line.is_unfinished and follows_row:
        is_damaged = _begins_a_row(line)
    else:
        is_damaged = not has_rows_form and _was_a_row(table, line, cells, follows_row)
    if is_damaged:
        cause = "the file is cut off here" if line.is_unfinished else "this row is damaged"
        raise BadInput(f"line {line.number}: {cause}: it does not fit its table's header")
    return False


def _take_row(table: Table, line: Line, cells: dict[str, str], follows_row: bool) -> bool:
    """The profiled program may print a line of as many numbers, and a spreadsheet a total."""
    kind = cells.get("type")
    is_new_type = bool(kind and table.rows and kind != table.rows[-1][1]["type"])
    percent = [min(_values(cells["percent"]))] if "percent" in cells else []
    is_surplus = any(percent) and not is_new_type and beyond_100(table.percents[-1] + percent) > 0
    if is_surplus and (not _is_adjacent(table, line) or cells["name"].lower() in ("total", "sum")):
        return False
    if (is_surplus or not follows_row) and not _adds_up(table.layout, cells):
        return False
    table.rows.append((line, cells))
    table.percents += [[]] * is_new_type
    table.percents[-1] += percent
    return True


def _adds_up(layout: Layout, cells: dict[str, str]) -> bool:
    """Whether the total is the calls times the mean, in any reading of the three."""
    if "mean" not in cells:
        return True
    units = [layout.unit(column, cells[column]) for column in ("total", "mean")]
    if not (units[0] and units[1]):
        return False
    total_s, mean_s = (10.0 ** numbers.EXPONENTS[str(unit)] for unit in units)
    rounding_s = max(mean_s / 1e4, 1e-9)
    return any(
        abs(total * total_s - calls * mean * mean_s) <= total * total_s / 100 + calls * rounding_s
        for total in _values(cells["total"])
        for mean in _values(cells["mean"])
        for calls in _values(next(cells[column] for column in COUNTS if column in cells))
    )


def _values(cell: str) -> set[float]:
    return set(map(float, numbers.readings(number_and_unit(cell)[0]).values()))


def _take_units(table: Table, line: Line) -> bool:
    """nvprof's row of units, right below the header."""
    units = [u for word in re.findall(r"\w+", line.text) if (u := numbers.time_unit(word))]
    timed = [column for column in table.layout.columns if column in TIMES]
    if table.rows or not table.layout.is_nvprofs or len(units) != len(timed):
        return False
    table.layout.units = dict(zip(timed, units, strict=True))
    return True


def _begins_a_row(line: Line) -> bool:
    text = line.text.strip(' "')
    begins_type = "GPU activities".startswith(text) or "API calls".startswith(text)
    return begins_type or bool(re.match(rf"{_START}(\d{{1,3}}([.,]\d|[.,]?$)|$)", line.text))


def _was_a_row(table: Table, line: Line, cells: dict[str, str], follows_row: bool) -> bool:
    """Whether a line that is no row was one, unlike the profiled program's own output."""
    figures = len(re.findall(r"\d[\d.]*", line.text))
    expected = sum(column in NUMERIC for column in table.layout.columns)
    starts_as_row = re.match(rf"{_START}\d{{1,3}}[.,]\d", line.text) and figures >= expected - 1
    is_like_row = starts_as_row or sum(is_number(cells.get(c, "")) for c in NUMERIC) >= 4
    lacks_rows = not table.rows or beyond_100(table.percents[-1]) < 0
    return bool(is_like_row) and (_is_adjacent(table, line) or (follows_row and lacks_rows))


def _is_adjacent(table: Table, line: Line) -> bool:
    return bool(table.rows) and line.number == table.rows[-1][0].number + 1
