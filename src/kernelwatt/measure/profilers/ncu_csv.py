"""ncu's CSV: its details page, its raw page, and its summary by kernel."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from kernelwatt.api.errors import BadInput, quote
from kernelwatt.measure.profilers import numbers
from kernelwatt.measure.profilers.lines import Line
from kernelwatt.measure.profilers.summary import Row
from kernelwatt.records.profile import Entry

_DURATIONS = (
    *("duration", "gpu__time_duration.sum", "gpu__time_duration.avg"),
    *("gpu__time_active.sum", "gpu__time_active.avg"),
)
# Our name for each metric: ncu's name for it, and its labels, new and old.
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
_LAUNCH = ("id", "process id", "host name", "block size", "grid size", "device", "device id")


class _Value(NamedTuple):
    line: int
    metric: str
    unit: str
    cells: dict[str, str]
    mean: str


def read(lines: list[Line], notes: list[str]) -> list[Row] | None:
    """None if there is no table of ncu's."""
    found = list(_values(lines))
    if not found:
        return None
    locale = numbers.Locale(
        (value.mean for _, value in found if value.unit or value.metric in _WANTED),
        (value.cells["invocations"] for _, value in found if "invocations" in value.cells),
    )
    launches: dict[tuple[object, ...], list[_Value]] = {}
    for table, value in found:
        key = table, value.cells["kernel name"], *map(value.cells.get, _LAUNCH)
        launches.setdefault(key, []).append(value)
    if len({table for table, _ in found}) > 1:
        notes.append("the kernels in its several tables are added up")
    groups = list(launches.values())
    rows = [Row("kernels", _entry(values, locale)) for values in groups]
    first, last = ([value.metric for value in groups[i] if value.metric] for i in (0, -1))
    if len(last) < len(first) and first[: len(last)] == last:
        raise BadInput(f"line {groups[-1][-1].line}: the file is cut off within this kernel")
    if rows[0].entry["total_s"] is None:
        notes.append("it holds no durations: ncu collects them as gpu__time_duration.sum")
    return rows


def _values(lines: list[Line]) -> Iterator[tuple[int, _Value]]:
    """Each metric's value, with the line of its table's header."""
    header: list[str] = []
    units: dict[str, str] = {}
    start, delimiter, is_empty, is_quoted = 0, ",", False, False
    for line in lines:
        if found := _header(line):
            (delimiter, header), start, units, is_empty = found, line.number, {}, True
            is_quoted = line.text.startswith('"')
            continue
        if not header or (is_quoted and '"' not in line.text):
            continue
        row = line.cells(delimiter)
        cells = dict(zip(header, row or [], strict=False))
        last = next((c for c in ("average", "metric value") if c in header), header[-1])
        if last not in cells or (line.is_unfinished and _ends_early(line, cells[last])):
            is_like_row = row and row[0].isdigit() and len(row) > header.index("kernel name") + 1
            if line.text.startswith('"') if is_quoted else is_like_row:
                raise BadInput(f"line {line.number}: this row is damaged, or the file is cut off")
        elif "metric name" in cells:
            is_empty = False
            metric = re.sub(r".*\((\w+__[\w.]+)\)", r"\1", cells["metric name"].lower())
            yield start, _Value(line.number, metric, cells["metric unit"], cells, cells[last])
        elif not cells["kernel name"]:
            units = cells
        else:
            is_empty = False
            for metric in (c for c in header if c in _WANTED or units.get(c) or c == last):
                yield (
                    start,
                    _Value(line.number, metric, units.get(metric, ""), cells, cells[metric]),
                )
    if is_empty:
        raise BadInput(f"line {start}: no row follows; is the file cut off?")


def _ends_early(line: Line, value: str) -> bool:
    """In a row of quoted cells, one that is empty and has no quotes was never written."""
    return not value and line.text.startswith('"') and not line.text.rstrip().endswith('"')


def _header(line: Line) -> tuple[str, list[str]] | None:
    for delimiter in ",;\t" if "kernel name" in line.text.lower() else "":
        names = [cell.lower() for cell in line.cells(delimiter) or []]
        while names and not names[-1]:
            names.pop()
        is_long = {"metric name", "metric unit"} < set(names)
        has_values = {"metric value", "average"} & set(names) if is_long else "__" in "".join(names)
        if "kernel name" in names and has_values:
            return delimiter, names
    return None


def _entry(values: list[_Value], locale: numbers.Locale) -> Entry:
    cells, line = values[0].cells, values[0].line
    calls = locale.count(cells["invocations"], line) if "invocations" in cells else 1
    entry = Entry(name=cells["kernel name"], calls=calls, total_s=None, min_s=None, max_s=None)
    known = [value for value in values if value.mean.lower() not in ("", "n/a", "nan")]
    durations = [value for name in _DURATIONS for value in known if value.metric == name]
    if durations:
        line, _, written, cells, mean = durations[0]
        if not (unit := numbers.time_unit(written)):
            raise BadInput(f"line {line}: the duration's unit, {quote(written)}, is not a time")
        entry["total_s"] = calls * locale.seconds(mean, unit, line)
        entry["min_s"] = locale.seconds(cells.get("minimum") or mean, unit, line)
        entry["max_s"] = locale.seconds(cells.get("maximum") or mean, unit, line)
    entry["metrics"] = {}
    for ours, names in METRICS.items():
        full, units = (32, ("", "thread")) if ours == "lane_efficiency" else (100, ("%",))
        # The label "Memory Throughput" is also given to a rate in bytes.
        for value in (v for v in known if v.metric in names and v.unit in units):
            share = float(locale.number(value.mean, value.line) / full)
            if share or ours != "branch_efficiency":  # ncu prints 0 where there is no branch
                entry["metrics"][ours] = share
    return entry
