"""The report's implementation of `records.section_writer.SectionWriter`."""

import base64
import math
from collections.abc import Collection, Mapping, Sequence
from numbers import Integral, Real
from typing import Any, cast

from markupsafe import Markup

from kernelwatt.analysis.groups import bundle_of, series_key
from kernelwatt.analysis.ranking import are_tied
from kernelwatt.api.errors import BadInput, unknown
from kernelwatt.records.key import group_by
from kernelwatt.records.schema import Record
from kernelwatt.records.section_writer import Rows
from kernelwatt.report import formats, names
from kernelwatt.report.content import Item, paragraph
from kernelwatt.report.plots.plot import Axis, Line, Panel, Plot, Point
from kernelwatt.report.plots.styles import INK, dashes, numbered
from kernelwatt.report.results import Results
from kernelwatt.report.tables.table import CONFIDENCE, Column, Entry, table_of

_FORMATS = {"%": formats.PERCENT, "×": formats.RATIO} | {
    unit: formats.si(unit, 4) for unit in ("s", "J", "W", "B", "Hz", "B/s", "FLOP/s")
}
_Row = dict[str, Entry | Record]


class Writer:
    """Collects what a workload's report.py adds, in `items`. `SectionWriter` describes it."""

    def __init__(self, results: Results, prefix: str = "") -> None:
        self.items: list[Item] = []
        self._results, self._prefix = results, prefix

    def text(self, text: str) -> None:
        self.items.append(paragraph(f"{text}"))

    def table(
        self, name: str, title: str, rows: Rows, *, units: Mapping[str, str] | None = None
    ) -> None:
        own = _read(rows)

        def column(heading: str) -> Column:
            def read(row: _Row) -> Entry:
                value = row.get(heading, Entry(None))
                return value if isinstance(value, Entry) else self._results.backend(value)

            entries = list(map(read, own))
            spread = CONFIDENCE if any(entry.interval for entry in entries) else ""
            return Column(heading, read, _format(heading, entries, units or {}), spread)

        columns = list(map(column, dict.fromkeys(heading for row in own for heading in row)))
        # On a phone, show the first column and the first number that is not a size.
        values = [c for c in columns[1:] if c.format and c.format is not formats.SIZE]
        main = {c.heading for c in (*columns[:1], *(values or columns[1:])[:1])}
        columns = [c._replace(is_main=c.heading in main) for c in columns]
        self.items.append(table_of(self._name(name), f"{title}", own, columns, _device))

    def plot(
        self,
        name: str,
        title: str,
        rows: Rows,
        *,
        x: str,
        y: str | Sequence[str],
        series: str,
        units: Mapping[str, str] | None = None,
        log: Collection[str] = (),
    ) -> None:
        own, headings = _read(rows), [y] if isinstance(y, str) else list(y)
        known = dict.fromkeys(heading for row in own for heading in row)
        for heading in (h for h in (x, *headings, series) if own and h not in known):
            raise unknown("heading", heading, known)

        def axis(heading: str) -> Axis:
            entries = [_number(row, heading) for row in own]
            found = _format(heading, entries, units or {}) or formats.SIZE
            return Axis(heading, found, heading in ([log] if isinstance(log, str) else log))

        panels = [
            Panel(
                f"{heading} against {x}",
                axis(x),
                axis(heading),
                self._lines(own, x, heading, series),
            )
            for heading in headings
        ]
        self.items.append(Plot(self._name(name), f"{title}", panels))

    def image(self, title: str, png: bytes) -> None:
        if not (isinstance(png, bytes) and png.startswith(b"\x89PNG")):
            raise BadInput("report.image takes the bytes of a PNG file")
        form = '<figure><figcaption><b>{0}</b></figcaption><img alt="{0}" src="{1}"></figure>'
        url = f"data:image/png;base64,{base64.b64encode(png).decode()}"
        self.items.append(Markup(form).format(f"{title}", url))

    def tied(self, first: Record, second: Record) -> bool:
        return are_tied(*map(self._results.measurements.kernel, (first, second)))

    def ncu_profile(self, cell: Record) -> Record | None:
        return self._results.ncu.of(cell)

    def _name(self, name: str) -> str:
        return "-".join(filter(None, [self._prefix, names.joined(*f"{name}".split())]))

    def _lines(self, rows: list[_Row], x: str, y: str, series: str) -> list[Line]:
        """Return a curve for each text in the column `series`, and a line for each backend."""

        def key(row: _Row) -> str | tuple[str, str]:
            value = row.get(series, Entry(""))
            return f"{value.value}" if isinstance(value, Entry) else series_key(value)

        def points(own: list[_Row]) -> list[Point]:
            return sorted(
                filter(None, (_point(row, x, y, series) for row in own)), key=lambda p: p.x
            )

        groups = group_by(rows, key)
        curves = [(name, own) for name, own in groups.items() if isinstance(name, str)]
        by_backend = {name: own for name, own in groups.items() if not isinstance(name, str)}
        firsts = {name: [cast(Record, own[0][series])] for name, own in by_backend.items()}
        styled = self._results.lines(firsts, lambda cell: None)
        return [
            *(
                Line(name, points(own), INK if styled else numbered(k).colour, "", dashes(k))
                for k, (name, own) in enumerate(curves)
            ),
            *(
                line._replace(points=points(own))
                for line, own in zip(styled, by_backend.values(), strict=True)
            ),
        ]


def _read(rows: Rows) -> list[_Row]:
    own = list(rows)
    if not all(isinstance(row, Mapping) for row in own):
        raise BadInput("each row must be a dictionary, as in {'Backend': cell, 'Error': 0.01}")
    return [{f"{heading}": _value(value) for heading, value in row.items()} for row in own]


def _value(value: Any) -> Entry | Record:
    if isinstance(value, dict) and "backend" in value:
        return cast(Record, value)
    if isinstance(value, tuple) and len(value) == 3 and all(isinstance(v, Real) for v in value):
        middle, *ends = map(_finite, value)
        low, high = ends
        return Entry(
            middle, None if low is None or high is None else (min(low, high), max(low, high))
        )
    if isinstance(value, Real) and not isinstance(value, bool):
        return Entry(_finite(value))
    return Entry(None if value is None else f"{value}")


def _finite(value: Any) -> float | None:
    if isinstance(value, Integral):
        return int(value)
    return float(value) if math.isfinite(value) else None


def _format(heading: str, entries: list[Entry], units: Mapping[str, str]) -> formats.Format | None:
    """Return the format of a column, or None if it does not hold numbers."""
    values = [entry.value for entry in entries if entry.value is not None]
    if any(isinstance(value, str) for value in values):
        return None
    unit = units.get(heading, "")
    if not unit and values and all(isinstance(value, int) for value in values):
        return formats.SIZE if heading.split()[-1:] == ["n"] else formats.plain(",.12g")
    return _FORMATS.get(unit) or formats.plain(".6g", unit)


def _number(row: _Row, heading: str) -> Entry:
    value = row.get(heading, Entry(None))
    if not isinstance(value, Entry) or isinstance(value.value, str):
        raise BadInput(f"a plot's axes take numbers, but {heading!r} holds text or a cell")
    return value


def _point(row: _Row, x: str, y: str, series: str) -> Point | None:
    across, up, cell = _number(row, x), _number(row, y), row.get(series)
    if not (isinstance(across.value, int | float) and isinstance(up.value, int | float)):
        return None
    return Point(
        across.value,
        up.value,
        up.interval,
        bundle=bundle_of(cell) if isinstance(cell, dict) else "",
    )


def _device(row: _Row) -> str:
    return next((value["device"] for value in row.values() if not isinstance(value, Entry)), "")
