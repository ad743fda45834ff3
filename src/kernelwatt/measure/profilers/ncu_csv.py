"""Read the CSV output of ncu: the details page, the raw page and the summary by kernel.

The raw page has a row for each launch and a column for each metric. The other two have a row for
each metric of each launch or kernel.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from kernelwatt.api.errors import BadInput, quote
from kernelwatt.measure.profilers import numbers
from kernelwatt.measure.profilers.lines import Line
from kernelwatt.measure.profilers.summary import Row
from kernelwatt.records.key import group_by
from kernelwatt.records.profile import Entry

# The metrics that give a kernel's duration, in order of preference.
_DURATIONS = (
    *("duration", "gpu__time_duration.sum", "gpu__time_duration.avg"),
    *("gpu__time_active.sum", "gpu__time_active.avg"),
)
# For each metric of a record: ncu's name for it, then its labels in new and old versions of ncu.
METRICS = {
    "compute_throughput": (
        "sm__throughput.avg.pct_of_peak_sustained_elapsed",
        *("compute (sm) throughput", "compute (sm) [%]", "sm [%]"),
    ),
    "memory_throughput": (
        "gpu__compute_memory_throughput.avg.pct_of_peak_sustained_elapsed",
        *("memory throughput", "memory [%]"),
    ),
    "occupancy": ("sm__warps_active.avg.pct_of_peak_sustained_active", "achieved occupancy"),
    "branch_efficiency": (
        "smsp__sass_average_branch_targets_threads_uniform.pct",
        "branch efficiency",
    ),
    "lane_efficiency": (
        "smsp__thread_inst_executed_per_inst_executed.ratio",
        "avg. active threads per warp",
    ),
}
_WANTED = {*_DURATIONS, *(name for names in METRICS.values() for name in names)}
_LAUNCH_COLUMNS = (
    "id",
    "process id",
    "host name",
    "block size",
    "grid size",
    "device",
    "device id",
)
"""The columns that tell one launch of a kernel from another."""


class _Value(NamedTuple):
    """The value of one metric, still as text, with all the cells of its row."""

    header_line: int
    line: int
    metric: str
    unit: str
    cells: dict[str, str]
    mean: str


def read(lines: list[Line], notes: list[str]) -> list[Row] | None:
    """Return a row for each launch or kernel, or None if the lines hold no table from ncu.

    Remarks for the user are appended to `notes`. A damaged table raises BadInput.
    """
    found = list(_values(lines))
    if not found:
        return None
    locale = numbers.Locale(
        (value.mean for value in found if value.unit or value.metric in _WANTED),
        (value.cells["invocations"] for value in found if "invocations" in value.cells),
    )
    if len({value.header_line for value in found}) > 1:
        notes.append("the file has several tables, and their kernels are added up")
    groups = list(group_by(found, _launch_key).values())
    rows = [Row("kernels", _entry(values, locale)) for values in groups]
    first, last = ([value.metric for value in groups[i] if value.metric] for i in (0, -1))
    if len(last) < len(first) and first[: len(last)] == last:
        raise BadInput(f"line {groups[-1][-1].line}: the file is cut off within this kernel")
    if rows[0].entry["total_s"] is None:
        notes.append("the file holds no durations: have ncu collect gpu__time_duration.sum")
    return rows


def _launch_key(value: _Value) -> tuple[object, ...]:
    return value.header_line, value.cells["kernel name"], *map(value.cells.get, _LAUNCH_COLUMNS)


def _values(lines: list[Line]) -> Iterator[_Value]:
    """Yield the value of each metric in each table, and skip the program's own output."""
    header: list[str] = []
    units: dict[str, str] = {}
    header_line, delimiter, is_empty, is_quoted = 0, ",", False, False
    for line in lines:
        if found := _header(line):
            (delimiter, header), header_line, units, is_empty = found, line.number, {}, True
            is_quoted = line.text.startswith('"')
            continue
        if not header or (is_quoted and '"' not in line.text):
            continue
        row = line.cells(delimiter)
        cells = dict(zip(header, row or [], strict=False))
        last = next((c for c in ("average", "metric value") if c in header), header[-1])
        if last not in cells or (line.is_unfinished and _ends_early(line, cells[last])):
            looks_like_row = row and row[0].isdigit() and len(row) > header.index("kernel name") + 1
            if line.text.startswith('"') if is_quoted else looks_like_row:
                raise BadInput(f"line {line.number}: this row is damaged, or the file is cut off")
        elif "metric name" in cells:
            is_empty = False
            metric = re.sub(r".*\((\w+__[\w.]+)\)", r"\1", cells["metric name"].lower())
            yield _Value(header_line, line.number, metric, cells["metric unit"], cells, cells[last])
        elif not cells["kernel name"]:  # the raw page's row of units
            units = cells
        else:
            is_empty = False
            for metric in (c for c in header if c in _WANTED or units.get(c) or c == last):
                unit = units.get(metric, "")
                yield _Value(header_line, line.number, metric, unit, cells, cells[metric])
    if is_empty:
        raise BadInput(f"line {header_line}: no row follows this header; is the file cut off?")


def _ends_early(line: Line, value: str) -> bool:
    """Return whether a row of quoted cells stops just before its value's opening quote."""
    return not value and line.text.startswith('"') and not line.text.rstrip().endswith('"')


def _header(line: Line) -> tuple[str, list[str]] | None:
    """Return the delimiter and the lower-case column names, if the line is an ncu header."""
    if "kernel name" not in line.text.lower():
        return None
    for delimiter in ",;\t":
        names = [cell.lower() for cell in line.cells(delimiter) or []]
        while names and not names[-1]:
            names.pop()
        is_long = {"metric name", "metric unit"} < set(names)
        has_values = {"metric value", "average"} & set(names) if is_long else "__" in "".join(names)
        if "kernel name" in names and has_values:
            return delimiter, names
    return None


def _entry(values: list[_Value], locale: numbers.Locale) -> Entry:
    """Combine the values of one launch or kernel: times in seconds, and metrics as fractions."""
    cells, line = values[0].cells, values[0].line
    calls = locale.count(cells["invocations"], line) if "invocations" in cells else 1
    entry = Entry(name=cells["kernel name"], calls=calls, total_s=None, min_s=None, max_s=None)
    known = [value for value in values if value.mean.lower() not in ("", "n/a", "nan")]
    durations = [value for name in _DURATIONS for value in known if value.metric == name]
    if durations:
        _, line, _, unit_text, cells, mean = durations[0]
        if not (unit := numbers.time_unit(unit_text)):
            raise BadInput(f"line {line}: the duration's unit, {quote(unit_text)}, is not a time")
        entry["total_s"] = calls * locale.seconds(mean, unit, line)
        entry["min_s"] = locale.seconds(cells.get("minimum") or mean, unit, line)
        entry["max_s"] = locale.seconds(cells.get("maximum") or mean, unit, line)
    entry["metrics"] = {}
    for metric_name, names in METRICS.items():
        maximum, units = (32, ("", "thread")) if metric_name == "lane_efficiency" else (100, ("%",))
        # The label "Memory Throughput" also names a rate in bytes, so check the unit.
        for value in (v for v in known if v.metric in names and v.unit in units):
            fraction = float(locale.number(value.mean, value.line) / maximum)
            if (
                fraction or metric_name != "branch_efficiency"
            ):  # ncu prints 0 where there is no branch
                entry["metrics"][metric_name] = fraction
    return entry
