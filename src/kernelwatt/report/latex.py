"""Tables as LaTeX: with booktabs, or with no package."""

import textwrap
from collections.abc import Iterable
from typing import NamedTuple

MOST_ROWS, MOST_WRAPPED_ROWS = 40, 9
"""A float cannot break across pages."""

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


class Table(NamedTuple):
    caption: str
    groups: dict[str, list[str]]
    """The headings of its columns, under those of their groups."""
    rows: list[tuple[str, list[str]]]
    """A backend or a claim, and its cells."""
    notes: list[str]
    first: str = "Backend"
    widths_em: tuple[float, ...] = ()
    """Of columns that wrap."""
    name: str = ""
    """Of its CSV file, if the page shows it."""


def latex(
    tables: Iterable[Table], booktabs: bool = False, otherwise: str = "No energy was measured."
) -> str:
    rules = (r"\toprule", r"\midrule", r"\bottomrule") if booktabs else (r"\hline",) * 3
    pages = (page for table in tables for page in _pages(table))
    return "\n".join(_table(table, *rules) for table in pages) or f"% {otherwise}\n"


def _pages(table: Table) -> Iterable[Table]:
    step = MOST_WRAPPED_ROWS if table.widths_em else MOST_ROWS
    yield table._replace(rows=table.rows[:step])
    for start in range(step, len(table.rows), step):
        rows = table.rows[start : start + step]
        yield table._replace(caption=f"{table.caption}, continued", rows=rows, notes=[])


def _table(table: Table, top: str, middle: str, bottom: str) -> str:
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
        *[_row(["", *groups])] * any(table.groups),
        _row(_stacked(heading, 14) for heading in [table.first, *headings]),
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
    return plain.translate(_ESCAPES)
