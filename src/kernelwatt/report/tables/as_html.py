"""Write a table as HTML. Every text is escaped here, unless it is already `Markup`."""

import re
from itertools import groupby

from markupsafe import Markup, escape

from kernelwatt.analysis import units
from kernelwatt.report.device_filter import shown_for
from kernelwatt.report.tables.table import (
    CONFIDENCE,
    PLUS_MINUS,
    BackendName,
    Column,
    Entry,
    Row,
    Table,
)

MAX_ROWS = 250
LONG_TEXT = 70
"""An entry with more characters than this makes its column wider."""


def html(table: Table) -> Markup:
    """Return the `table` element, with the first `MAX_ROWS` rows."""
    table = table._replace(rows=table.rows[:MAX_ROWS]).shown_in("page")
    has_main = any(column.is_main for column in table.columns)
    classes = [_classes(column, has_main) for column in table.columns]
    headings = "".join(
        f'<th scope="col" class="{names}">{_heading(column)}</th>'
        for column, names in zip(table.columns, classes, strict=True)
    )
    rows = "\n".join(_row(row, table.columns, classes) for row in table.rows)
    head = f"<thead>{_groups(table.columns)}<tr>{headings}</tr></thead>"
    return Markup(f'<table aria-label="{escape(table.title)}">{head}<tbody>{rows}</tbody></table>')


def backend(own: BackendName) -> Markup:
    """Return a backend's label with its colour, as a link to its source."""
    text = f'<i style="background:{own.colour}"></i>{escape(own.label)}'
    tag, link = ("a", f' href="#{own.link}"') if own.link else ("span", "")
    title = f' title="{escape(own.name)}"' if own.name != own.label else ""
    return Markup(f'<{tag} class="backend"{link}{title}>{text}</{tag}>')


def _classes(column: Column, has_main: bool) -> str:
    return " ".join(
        ["number"] * bool(column.format) + ["minor"] * (has_main and not column.is_main)
    )


def _heading(column: Column) -> str:
    group = f'<small class="group">{escape(column.group)} </small>' if column.group else ""
    unit = ""
    if column.spread == PLUS_MINUS and column.format:
        unit = f" ({escape(column.format.unit)})"
    spread = f" <small>{CONFIDENCE}</small>" if column.spread == CONFIDENCE else ""
    return f"{group}{escape(column.heading)}{unit}{spread}"


def _groups(columns: list[Column]) -> str:
    if not any(column.group for column in columns):
        return ""
    cells = (
        f'<th colspan="{len(list(own))}">{escape(group)}</th>'
        for group, own in groupby(column.group for column in columns)
    )
    return f'<tr class="groups">{"".join(cells)}</tr>'


def _row(row: Row, columns: list[Column], classes: list[str]) -> str:
    cells = (
        f"<td{_attributes(names, column, entry)}>{_content(column, entry)}</td>"
        for column, names, entry in zip(columns, classes, row.entries, strict=True)
    )
    return f"<tr{shown_for([row.device])}>{''.join(cells)}</tr>"


def _attributes(classes: str, column: Column, entry: Entry) -> str:
    if not column.format and len(column.text(entry)) + len(entry.note) > LONG_TEXT:
        classes = f"{classes} long".lstrip()
    value = f' data-value="{entry.value:.10g}"' if isinstance(entry.value, int | float) else ""
    return f' class="{classes}"{value}' if classes else value


def _content(column: Column, entry: Entry) -> str:
    text: str = " ".join(map(backend, entry.backends)) or escape(column.text(entry))
    interval = column.interval_text(entry)
    if column.spread == PLUS_MINUS and entry.interval:
        low, high = entry.interval
        text, interval = units.uncertain((low + high) / 2, (high - low) / 2), ""
    elif interval and column.spread != CONFIDENCE:
        text, interval = escape(interval), ""
    if entry.css_class:
        text = f'<span class="{entry.css_class}">{text}</span>'
    if entry.link:
        text = f'<a href="#{entry.link}">{text}</a>'
    marks = "".join(f" <mark>{escape(mark)}</mark>" for mark in entry.marks)
    smalls = (("interval", interval), ("note", _unbroken(entry.note)), ("brief", entry.brief))
    below = "".join(f' <small class="{name}">{escape(own)}</small>' for name, own in smalls if own)
    return f"{text}{marks}{below}"


def _unbroken(note: str) -> str:
    return re.sub(r"\bn = ", "n\N{NO-BREAK SPACE}=\N{NO-BREAK SPACE}", note)
