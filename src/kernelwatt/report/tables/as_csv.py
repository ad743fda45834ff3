"""Write a table as CSV. Numbers are plain, and intervals and remarks get columns of their own."""

from collections.abc import Iterator

from kernelwatt.analysis.csv_writer import rows_text
from kernelwatt.report.tables.table import CONFIDENCE, PLUS_MINUS, Column, Entry, Table

DIGITS = 7


def csv(table: Table) -> str:
    """Return the text of the table's CSV file."""
    table = table.shown_in("csv")
    columns = (
        own
        for k, column in enumerate(table.columns)
        for own in _columns(column, [row.entries[k] for row in table.rows])
    )
    return rows_text(zip(*columns, strict=True))


def number(value: float | str | None) -> float | str | None:
    """Round a number to `DIGITS` digits, unless it is whole. Anything else is returned as it is."""
    if not isinstance(value, float):
        return value
    return int(value) if value.is_integer() and abs(value) < 1e15 else float(f"{value:.{DIGITS}g}")


def _columns(column: Column, entries: list[Entry]) -> Iterator[list[object]]:
    heading = ": ".join(filter(None, [column.group, column.heading]))
    unit = f" ({column.format.unit})" if column.format and column.format.unit else ""
    yield [heading + unit, *(number(entry.value) for entry in entries)]
    intervals = [entry.interval for entry in entries]
    if column.spread == PLUS_MINUS:
        margins = (number((ends[1] - ends[0]) / 2) if ends else None for ends in intervals)
        yield [f"{heading}, uncertainty{unit}", *margins]
    elif column.spread:
        names = ("95% low", "95% high") if column.spread == CONFIDENCE else ("least", "most")
        for k, name in enumerate(names):
            yield [f"{heading}, {name}{unit}", *(ends and number(ends[k]) for ends in intervals)]
    if any(own.label != own.name for entry in entries for own in entry.backends):
        yield [f"{heading}, label", *map(column.text, entries)]
    if any(entry.remarks for entry in entries):
        yield [f"{heading}, note", *(entry.remarks for entry in entries)]
