"""Write tables as LaTeX, with booktabs or with no package at all.

A float cannot break across pages or shrink, so a table that is too long or too wide is split.
"""

import re
import textwrap
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import groupby
from typing import NamedTuple

from kernelwatt.analysis import units
from kernelwatt.report.tables.table import CONFIDENCE, RANGE, Column, Entry, Table

MAX_LINES = 44
PAGE_EM, CHARACTER_EM, GAP_EM = 53, 0.53, 1
"""The width of 16 cm of text, of a typical character and of the gap between two columns."""
MAX_TEXT_EM, MIN_TEXT_EM, HEADING_CHARACTERS, MAX_CHARACTERS = 16, 7, 14, 400
MAX_WARNINGS, MAX_WORD = 12, 28
_MAY_BREAK = "\N{ZERO WIDTH SPACE}"
_LONG_WORD = re.compile(rf"\S{{{MAX_WORD}}}(?=\S)")
_INTERVALS = "± is half the 95% interval, which allows for the spread between processes."

_ESCAPES = str.maketrans(
    {
        **{character: f"\\{character}" for character in "&%$#_{}"},
        **{character: f"{{{character}}}" for character in "[]*"},  # \\ would take them as options
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "±": r"$\pm$",
        "µ": r"$\mu$",
        "×": r"$\times$",
        "÷": r"$\div$",
        "≤": r"$\le$",
        "≥": r"$\ge$",
        "√": r"$\surd$",
        "°": r"$^\circ$",
        "−": "$-$",
        "–": "--",
        _MAY_BREAK: r"\allowbreak{}",
        "\N{NO-BREAK SPACE}": "~",
        **dict.fromkeys(map(chr, [*range(32), 127]), " "),
    }
)


class _LaidOut(NamedTuple):
    """A column as plain text."""

    group: str
    heading: str
    texts: list[str]
    is_number: bool
    natural_em: float
    """Its width if no text is wrapped."""
    least_em: float
    """The width of its longest word, or of its heading."""
    limit_em: float = MAX_TEXT_EM

    @property
    def max_em(self) -> float:
        return round(max(self.limit_em, self.least_em), 1)

    @property
    def is_wrapped(self) -> bool:
        return not self.is_number and self.natural_em > self.max_em

    @property
    def width_em(self) -> float:
        return GAP_EM + (self.max_em if self.is_wrapped else self.natural_em)

    def lines(self, row: int) -> int:
        if not self.is_wrapped:
            return 1
        return len(textwrap.wrap(self.texts[row], int(self.max_em / CHARACTER_EM))) or 1


def latex(
    tables: Iterable[Table], booktabs: bool = True, otherwise: str = "Nothing was measured."
) -> str:
    """Return the tables as LaTeX, or a comment that says `otherwise` if there are none."""
    rules = (r"\toprule", r"\midrule", r"\bottomrule") if booktabs else (r"\hline",) * 3
    floats = (own for table in tables for own in _floats(table.shown_in("latex"), rules))
    return "\n".join(floats) or f"% {otherwise}\n"


def _floats(table: Table, rules: tuple[str, ...]) -> Iterator[str]:
    columns = [
        _laid_out(column, [row.entries[k] for row in table.rows])
        for k, column in enumerate(table.columns)
    ]
    title = ": ".join(filter(None, [table.title, table.subject]))
    has_intervals = any(column.spread == CONFIDENCE for column in table.columns)
    warnings = list(table.warnings[:MAX_WARNINGS])
    warnings += ["The report has more warnings."] * (len(table.warnings) > MAX_WARNINGS)
    caption = " ".join([f"{title}.", *[_INTERVALS] * has_intervals, *table.notes, *warnings])
    main = [k for k, column in enumerate(table.columns) if column.is_main and not column.format]
    for part in _narrow_enough(columns, main[0] if main else 0) if columns else ():
        for rows in _short_enough(part, len(caption) // 80):
            yield _float(caption, part, rows, rules)
            caption = f"{title}, continued."


def _laid_out(column: Column, entries: list[Entry]) -> _LaidOut:
    """Format a column. If it has intervals, its numbers share one unit, which the heading has."""
    heading, texts = column.heading, list(map(column.text, entries))
    numbers = [entry.value for entry in entries if isinstance(entry.value, int | float)]
    if column.spread == RANGE:
        texts = [column.interval_text(entry) or column.text(entry) for entry in entries]
    elif column.spread and column.format and numbers:
        scale, unit = 1.0, column.format.unit
        if column.format.has_prefix:
            scale, unit = units.common_unit(numbers, unit)
        elif column.format.text(1).endswith("%"):
            scale, unit = 0.01, "%"
        heading += f" ({unit})" if unit else ""
        texts = [_uncertain(entry, scale) for entry in entries]
    marked = (
        f"{text} ({', '.join(entry.marks)})" if entry.marks else text
        for text, entry in zip(texts, entries, strict=True)
    )
    texts = [own if len(own) <= MAX_CHARACTERS else f"{own[:MAX_CHARACTERS]}..." for own in marked]
    natural_em = CHARACTER_EM * max(map(len, [*texts, *_wrapped(heading)]), default=0)
    texts = [_LONG_WORD.sub(lambda word: word[0] + _MAY_BREAK, own) for own in texts]
    words = [*" ".join(texts).replace(_MAY_BREAK, " ").split(" "), *_wrapped(heading)]
    least_em = 1.2 * CHARACTER_EM * max(map(len, words))  # a word may have many wide letters
    return _LaidOut(column.group, heading, texts, bool(column.format), natural_em, least_em)


def _uncertain(entry: Entry, scale: float) -> str:
    if not isinstance(entry.value, int | float):
        return units.MISSING
    if not entry.interval:
        return f"{entry.value / scale:.4g}"
    value, low, high = (own / scale for own in (entry.value, *entry.interval))
    if high > 2 * low > 0:  # so wide an interval is far from symmetric
        return f"{value:.3g} ({low:.3g} to {high:.3g})"
    return units.uncertain(value, (high - low) / 2)


def _narrow_enough(columns: list[_LaidOut], key: int) -> Iterator[list[_LaidOut]]:
    """Yield the columns in parts that fit the page. Each part has the column that names a row."""
    for max_em in range(MAX_TEXT_EM, MIN_TEXT_EM - 1, -1):
        narrowed = [c._replace(limit_em=max_em) if c.natural_em > max_em else c for c in columns]
        if sum(column.width_em for column in narrowed) <= PAGE_EM:
            yield narrowed
            return
    part = columns[: key + 1]
    for column in columns[key + 1 :]:
        if part[1:] and sum(own.width_em for own in [*part, column]) > PAGE_EM:
            yield part
            part = [columns[key]]
        part.append(column)
    yield part


def _short_enough(columns: list[_LaidOut], caption_lines: int) -> Iterator[range]:
    """Yield the rows in parts that fit the page."""
    start, lines, count = 0, caption_lines, len(columns[0].texts)
    for row in range(count):
        own = max(column.lines(row) for column in columns)
        if row > start and lines + own > MAX_LINES:
            yield range(start, row)
            start, lines = row, 0
        lines += own
    yield range(start, count)


def _float(caption: str, columns: list[_LaidOut], rows: range, rules: tuple[str, ...]) -> str:
    kinds = (f"p{{{c.max_em}em}}" if c.is_wrapped else "lr"[c.is_number] for c in columns)
    starts = [r"\raggedright\let\\\tabularnewline " * column.is_wrapped for column in columns]
    body = (
        _row(start + text(column.texts[row]) for start, column in zip(starts, columns, strict=True))
        for row in rows
    )
    lines = [
        r"\begin{table}",
        r"\centering\footnotesize\setlength{\tabcolsep}{4pt}",
        rf"\caption{{{text(caption)}}}",
        rf"\begin{{tabular}}{{{''.join(kinds)}}}",
        rules[0],
        *([_row(_group_headings(columns))] if any(column.group for column in columns) else []),
        _row(_stacked(column.heading) for column in columns),
        rules[1],
        *body,
        rules[2],
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "".join(f"{line}\n" for line in lines)


def _group_headings(columns: list[_LaidOut]) -> Iterator[str]:
    for title, members in groupby(columns, lambda column: column.group):
        own = list(members)
        width = int(sum(column.width_em for column in own) / CHARACTER_EM) - 2
        yield rf"\multicolumn{{{len(own)}}}{{c}}{{{_stacked(title, width)}}}"


def _row(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"


@cache  # thousands of tables may share their headings
def _wrapped(heading: str, width: int = HEADING_CHARACTERS) -> list[str]:
    return textwrap.wrap(heading, max(width, 1), break_long_words=False)


@cache
def _stacked(heading: str, width: int = HEADING_CHARACTERS) -> str:
    lines = list(map(text, _wrapped(heading, width)))
    return r"\shortstack{" + r"\\".join(lines) + "}" if len(lines) > 1 else "".join(lines)


def text(plain: str) -> str:
    """Escape plain text for LaTeX."""
    return plain.translate(_ESCAPES)
