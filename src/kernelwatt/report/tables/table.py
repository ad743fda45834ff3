"""A table as typed data. The page, the CSV file and the LaTeX file are all made from it."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from kernelwatt.analysis import units
from kernelwatt.report.formats import Format

CONFIDENCE, RANGE, PLUS_MINUS = "95% interval", "range", "±"
"""The things that the intervals in a column can be."""
ONLY_CSV, NOT_CSV, ONLY_PAGE = ("csv",), ("page", "latex"), ("page",)


class BackendName(NamedTuple):
    """A backend as a table shows it."""

    name: str
    """Its name in the study, with any ranks, threads and tunables: "mpi (4 ranks)"."""
    label: str
    """The same with the study's label for the backend, if it has one."""
    colour: str
    link: str
    """The anchor of its source code, or "" if that is not available."""


class Entry(NamedTuple):
    """What a table holds in one row and column."""

    value: float | str | None
    """A number in the column's unit, text, or None if it is missing. Rows are sorted by it."""
    interval: tuple[float, float] | None = None
    note: str = ""
    """Small text under the value. A CSV file has it in a column of its own."""
    marks: tuple[str, ...] = ()
    """Short warnings beside the value, such as "source changed"."""
    text: str | None = None
    """What the page and LaTeX show, if that is not the formatted value."""
    brief: str = ""
    """Small text that a phone shows in place of the columns that it hides."""
    backends: tuple[BackendName, ...] = ()
    link: str = ""
    css_class: str = ""

    @property
    def remarks(self) -> str:
        return "; ".join(filter(None, [*self.marks, self.note]))


class Column(NamedTuple):
    """One column of a table, and how to read it from the item that a row stands for."""

    heading: str
    read: Callable[[Any], Entry | float | str | None]
    format: Format | None = None
    """The format of its numbers, or None if it holds text."""
    spread: str = ""
    """What its entries' intervals are: `CONFIDENCE`, `RANGE` or `PLUS_MINUS`."""
    is_main: bool = False
    """Whether it names the row or holds its main value. A phone first shows only these."""
    group: str = ""
    """A heading that it shares with its neighbours."""
    outputs: tuple[str, ...] = ("page", "csv", "latex")

    def text(self, entry: Entry) -> str:
        """Return an entry as a reader sees it, without its interval and remarks."""
        if entry.text is not None:
            return entry.text
        if entry.backends:
            return ", ".join(backend.label for backend in entry.backends)
        if entry.value is None:
            return units.MISSING
        if self.format and not isinstance(entry.value, str):
            return self.format.text(entry.value)
        return str(entry.value)

    def interval_text(self, entry: Entry) -> str:
        """Return an entry's interval, as in "1.2 ms to 1.3 ms", or "" if it has none."""
        if not (entry.interval and self.format):
            return ""
        return " to ".join(dict.fromkeys(map(self.format.text, entry.interval)))


class Row(NamedTuple):
    """The entries of one row."""

    entries: list[Entry]
    device: str = ""
    """If it is set, the page hides the row while another device is selected."""


class Table(NamedTuple):
    """A table, with the name of its files."""

    name: str
    title: str
    columns: list[Column]
    rows: list[Row]
    notes: Sequence[str] = ()
    """Sentences that explain the table."""
    warnings: Sequence[str] = ()
    """Sentences that say why one of its values may mislead."""
    subject: str = ""
    """What was measured. The page says that above the table, and LaTeX adds it to the caption."""

    def shown_in(self, output: str) -> "Table":
        """Return the table with the columns for "page", "csv" or "latex".

        Only CSV keeps a column in which every entry is empty.
        """
        kept = [
            k
            for k, column in enumerate(self.columns)
            if output in column.outputs
            and (output == "csv" or any(row.entries[k] not in _EMPTY for row in self.rows))
        ]
        rows = [Row([row.entries[k] for k in kept], row.device) for row in self.rows]
        return self._replace(columns=[self.columns[k] for k in kept], rows=rows)


_EMPTY = Entry(None), Entry("")


def table_of(
    name: str,
    title: str,
    items: Iterable[Any],
    columns: Iterable[Column],
    device_of: Callable[[Any], str] = lambda item: "",
) -> Table:
    """Return a table with a row for each item."""
    own = list(columns)
    rows = [Row([_entry(c.read(item)) for c in own], device_of(item)) for item in items]
    return Table(name, title, own, rows)


def _entry(found: Entry | float | str | None) -> Entry:
    return found if isinstance(found, Entry) else Entry(found)
