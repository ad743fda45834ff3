"""The records of one report, analysed once, with the names and links that its views share."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

from kernelwatt.analysis import units
from kernelwatt.analysis.groups import (
    RecordsByCell,
    Setting,
    bundle_of,
    date,
    label,
    setting,
)
from kernelwatt.analysis.headlines import Headline, headlines
from kernelwatt.analysis.measurements import MeasuredValue, Measurements
from kernelwatt.records.key import group_by
from kernelwatt.records.listing import Listings
from kernelwatt.records.schema import PLUGIN_PREFIX, Record
from kernelwatt.report import names
from kernelwatt.report.plots.plot import Line, Point
from kernelwatt.report.plots.styles import dashes, styles
from kernelwatt.report.tables.table import ONLY_CSV, BackendName, Column, Entry, Table, table_of


class Results:
    """What every view is made from."""

    def __init__(
        self,
        records: list[Record],
        listings: Listings | None = None,
        labels: Mapping[str, str] | None = None,
        baseline: str = "",
    ) -> None:
        self.unmerged = records
        self.measurements = Measurements(records)
        self.records, self.timed = self.measurements.records, self.measurements.timed
        self.ncu = RecordsByCell(self.records, "ncu")
        self.listings = listings or Listings(files_of={}, texts={})
        self.baseline, self._labels = baseline, labels or {}
        by_workload = group_by(records, lambda record: record["workload"]).values()
        self.styles = styles([record["backend"] for record in own] for own in by_workload)
        self.failed_sections: list[str] = []
        """A sentence about each mistake in a plugin's report.py."""
        self._anchors: dict[tuple[object, ...], str] = {}
        self._uses: Counter[str] = Counter()

    @cached_property
    def headlines(self) -> list[Headline]:
        """The rows of the overview."""
        return headlines(self.measurements)

    def anchor(self, *parts: object) -> str:
        """Return an anchor that is made of these parts, and that differs from all the others."""
        if parts not in self._anchors:
            self._uses[word := names.joined(*parts)] += 1
            self._anchors[parts] = word if self._uses[word] == 1 else f"{word}.{self._uses[word]}"
        return self._anchors[parts]

    def device_anchor(self, cell: Record) -> str:
        """Return the anchor of the rankings of the cell's setting and device."""
        return self.anchor(names.of_setting(setting(cell)), "on", cell["device"])

    def source_anchor(self, workload: str, file: str) -> str:
        """Return the anchor of a source file's listing in a workload's view."""
        return self.anchor("source", workload, file.removeprefix(PLUGIN_PREFIX))

    def name(self, cell: Record, text: str = "") -> str:
        """Return the cell's name with the study's label for its backend, as in "MPI (4 ranks)".

        If `text` is given, it is used in place of `groups.label(cell)`. It must start with the
        backend's name.
        """
        backend = cell["backend"]
        return self._labels.get(backend, backend) + (text or label(cell)).removeprefix(backend)

    def backend(self, cell: Record, text: str = "") -> Entry:
        """Return a table's entry for the cell's backend. `text` is as in `name`."""
        files = self.listings["files_of"].get(cell["workload"], {}).get(cell["backend"])
        link = self.source_anchor(cell["workload"], files[0]) if files else ""
        colour, text = self.styles[cell["backend"]].colour, text or label(cell)
        return Entry(text, backends=(BackendName(text, self.name(cell, text), colour, link),))

    def backends(self, cells: Iterable[Record]) -> Entry:
        """Return one entry for several backends."""
        found = tuple(self.backend(cell).backends[0] for cell in cells)
        return Entry(", ".join(own.name for own in found) or None, backends=found)

    def backend_column(self, cell_of: Callable[[Any], Record] = lambda cell: cell) -> Column:
        """Return the column that names each row's backend."""
        return Column("Backend", lambda item: self.backend(cell_of(item)), is_main=True)

    def lines(
        self,
        series: Mapping[tuple[str, str], Sequence[Record]],
        point_of: Callable[[Record], Point | None],
    ) -> list[Line]:
        """Return a line for the cells of each (label, device), in its backend's style."""
        devices_of = group_by(series, lambda key: key[0])
        seen: Counter[str] = Counter()
        found = []
        for (text, device), cells in series.items():
            backend = cells[0]["backend"]
            name = self.name(cells[0], text) + (f" on {device}" if devices_of[text][1:] else "")
            points = [point for cell in cells if (point := point_of(cell))]
            found.append(Line(name, points, *self.styles[backend], dashes(seen[backend]), device))
            seen[backend] += 1
        return found


def cell_table(
    name: str,
    title: str,
    items: Iterable[Any],
    columns: Iterable[Column],
    cell_of: Callable[[Any], Record] = lambda cell: cell,
) -> Table:
    """Return a table whose rows each show one record. An included one names its bundle."""

    def bundle(item: Any) -> Entry:
        cell = cell_of(item)
        marks = ("source changed",) if cell.get("source_changed") else ()
        return Entry(bundle_of(cell) or "this study", marks=marks)

    own = list(items)
    is_included = any("origin" in cell_of(item) for item in own)
    if is_included:
        day = Column("Date", lambda item: date(cell_of(item))[:10], outputs=ONLY_CSV)
        columns = [*columns, Column("Bundle", bundle), day]
    return table_of(name, title, own, columns, lambda item: cell_of(item)["device"])


def entry(measured: MeasuredValue | None) -> Entry:
    """Return a table's entry for a value and its 95% interval."""
    return Entry(measured.value, measured.interval) if measured else Entry(None)


def point(measured: MeasuredValue | None, x: float | None = None) -> Point | None:
    """Return a plot's point for a value and its 95% interval. By default, x is the cell's n."""
    if not measured:
        return None
    cell = measured.cell
    at = cell["n"] if x is None else x
    return Point(at, measured.value, measured.interval, bundle=bundle_of(cell))


def problem_text(own: Setting) -> str:
    """Return a text such as "sort, u32, batch protocol (distribution = uniform, seed = 1)"."""
    text = ", ".join(filter(None, [own.workload, own.precision, names.of_protocol(own.protocol)]))
    return units.with_origin(own.origin, f"{text} ({own.params})" if own.params else text)


def problem_column(cell_of: Callable[[Any], Record] = lambda cell: cell) -> Column:
    """Return the column that names each row's workload, precision, protocol and parameters."""

    def read(item: Any) -> Entry:
        own = setting(cell_of(item))
        return Entry(problem_text(own._replace(origin="", params="")), note=own.params)

    return Column("Problem", read, is_main=True)


def device_text(origin: str, device: str) -> str:
    """Return a device's name for a selector, which sets included results apart."""
    return f"{device} (measured elsewhere)" if origin else device
