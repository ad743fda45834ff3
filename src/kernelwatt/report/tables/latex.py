"""Lay out tables as LaTeX, with booktabs or with no package at all."""

import textwrap
from collections.abc import Iterable
from typing import NamedTuple

MAX_ROWS, MAX_WRAPPED_ROWS = 40, 9
"""A LaTeX float cannot break across pages, so a longer table is split."""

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
        "−": "$-$",
        "–": "--",
        "\N{NO-BREAK SPACE}": "~",
        **dict.fromkeys(map(chr, [*range(32), 127]), " "),
    }
)


class TextTable(NamedTuple):
    """A table whose cells are plain text, ready to be laid out as LaTeX or HTML."""

    caption: str
    groups: dict[str, list[str]]
    """The column headings, by the heading of their group."""
    rows: list[tuple[str, list[str]]]
    """Each row's name, which is a backend or a claim, and its cells."""
    notes: list[str]
    name_heading: str = "Backend"
    """The heading of the first column, which holds each row's name."""
    widths_em: tuple[float, ...] = ()
    """The width of each column, if the columns should wrap."""
    name: str = ""
    """The name of the table's CSV file, if the page shows the table."""


def latex(
    tables: Iterable[TextTable], booktabs: bool = False, otherwise: str = "No energy was measured."
) -> str:
    """Return the tables as LaTeX, or a comment that says `otherwise` if there are none."""
    rules = (r"\toprule", r"\midrule", r"\bottomrule") if booktabs else (r"\hline",) * 3
    pages = (page for table in tables for page in _pages(table))
    return "\n".join(_table(table, *rules) for table in pages) or f"% {otherwise}\n"


def _pages(table: TextTable) -> Iterable[TextTable]:
    step = MAX_WRAPPED_ROWS if table.widths_em else MAX_ROWS
    yield table._replace(rows=table.rows[:step])
    for start in range(step, len(table.rows), step):
        rows = table.rows[start : start + step]
        yield table._replace(caption=f"{table.caption}, continued", rows=rows, notes=[])


def _table(table: TextTable, top: str, middle: str, bottom: str) -> str:
    headings = [heading for group in table.groups.values() for heading in group]
    groups = [
        rf"\multicolumn{{{len(group)}}}{{c}}{{{_stacked(title, 30)}}}"
        for title, group in table.groups.items()
    ]
    columns = "".join(f"p{{{em}em}}" for em in table.widths_em) or "l" + "r" * len(headings)
    wrap = r"\raggedright\let\\\tabularnewline {}" if table.widths_em else "{}"
    lines = [
        r"\begin{table}",
        r"\centering\footnotesize\setlength{\tabcolsep}{4pt}",
        rf"\caption{{{text(' '.join([f'{table.caption}.', *table.notes]))}}}",
        rf"\begin{{tabular}}{{{columns}}}",
        top,
        *([_row(["", *groups])] if any(table.groups) else []),
        _row(_stacked(heading, 14) for heading in [table.name_heading, *headings]),
        middle,
        *(_row(wrap.format(text(cell)) for cell in [name, *cells]) for name, cells in table.rows),
        bottom,
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "".join(f"{line}\n" for line in lines)


def _row(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"


def _stacked(heading: str, width: int) -> str:
    lines = [text(line) for line in textwrap.wrap(heading, width, break_long_words=False)]
    return r"\shortstack{" + r"\\".join(lines) + "}" if len(lines) > 1 else "".join(lines)


def text(plain: str) -> str:
    """Escape plain text for LaTeX."""
    return plain.translate(_ESCAPES)
