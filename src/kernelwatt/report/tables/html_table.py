"""Parse a table that a template wrote, to make it sortable by value and to save it as CSV.

Templates escape users' text, so every tag here is our own.
"""

import html
import re
from itertools import zip_longest
from typing import NamedTuple

from kernelwatt.analysis import units
from kernelwatt.analysis.csv_writer import rows_text

_ROW = re.compile(r"<tr\b.*?</tr>", re.DOTALL)
_CELL = re.compile(r"<(t[dh])\b([^>]*)>(.*?)</\1>", re.DOTALL)


class HtmlTable(NamedTuple):
    """A table's heading rows and body rows, each as HTML."""

    head: list[str]
    body: list[str]

    @classmethod
    def of(cls, markup: str) -> "HtmlTable":
        rows = _ROW.findall(markup)
        return cls([row for row in rows if "<td" not in row], [row for row in rows if "<td" in row])

    def sortable(self, max_rows: int) -> str:
        """Return the first `max_rows` rows as HTML, with each number's value for page.js."""
        body = (_CELL.sub(_with_value, row) for row in self.body[:max_rows])
        return "<thead>{}</thead><tbody>\n{}\n</tbody>".format("".join(self.head), "\n".join(body))

    def csv(self) -> str:
        """Return CSV. A column with one unit becomes plain numbers, the unit in its heading."""
        tiers = zip_longest(*(_texts(row, spread=True) for row in self.head))
        headings = [": ".join(filter(None, tier)) for tier in tiers]
        columns = zip_longest(
            headings, *(_texts(row, spread=False) for row in self.body), fillvalue=""
        )
        return rows_text(zip(*map(_numeric, columns), strict=True))


def text_of(markup: str) -> str:
    """Return the plain text of some HTML."""
    spaced = re.sub(r"<br>", " ", markup)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", spaced)).split())


def _with_value(cell: re.Match[str]) -> str:
    tag, attributes, content = cell.groups()
    value = units.first_value(text_of(content)) if 'class="number' in attributes else None
    return (
        cell[0] if value is None else f'<{tag}{attributes} data-v="{value:.12g}">{content}</{tag}>'
    )


def _texts(row: str, spread: bool) -> list[str]:
    """Return a row's text by column. With `spread`, a wide cell is repeated in each column."""
    texts = []
    for _, attributes, content in _CELL.findall(row):
        span = re.search(r'colspan="(\d+)"', attributes)
        text = text_of(content)
        texts += [text, *[text if spread else ""] * (int(span[1]) - 1 if span else 0)]
    return texts


def _numeric(column: tuple[str, ...]) -> list[object]:
    heading, *texts = column
    texts = ["" if text == units.MISSING else text for text in texts]
    read = {text: units.read_back(text) for text in texts if text}
    found = {quantity[1] if quantity else None for quantity in read.values()}
    if len(found) != 1 or None in found:
        return [heading, *texts]
    unit = found.pop()
    numbers = (quantity[0] if (quantity := read.get(text)) else None for text in texts)
    return [f"{heading} ({unit})" if unit else heading, *numbers]
