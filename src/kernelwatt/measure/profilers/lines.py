"""Split a profiler's text output into lines, and a line into cells."""

import csv
import re
from typing import NamedTuple

DELIMITERS = ",;\t|"
_RANK = re.compile(r" *\d+: |\[\d+,\d+\]<std(out|err)>:")
"""The label that `srun --label` and `mpirun --tag-output` put before each line."""


class Line(NamedTuple):
    """One line of the file, with its line number counted from 1."""

    number: int
    text: str
    is_unfinished: bool
    """Whether this is the last line and has no line end, so that it may have been cut off."""

    def cells(self, delimiter: str) -> list[str] | None:
        """Split the line into cells without padding. Return None if a quote is left open."""
        text = self.text
        if delimiter == "|":  # a table with drawn borders, whose cells are never quoted
            return [cell.strip() for cell in text.strip().strip("|").split("|")]
        if text.count('"') % 2:
            return None
        try:
            cells = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True))
        except csv.Error:
            return None
        return [cell.strip() for cell in cells]


def split(text: str) -> list[Line]:
    """Return the lines that have content.

    Blank lines, a spreadsheet's empty rows (`;;;`) and horizontal rules are dropped. If the lines
    have the labels of MPI ranks, the labels are removed and each rank's lines are put together.
    """
    text = re.sub(r"\x1b\[[\d;]*m|\0", "", text)  # terminal colours, and NUL padding
    text = re.sub(r"[^\S\t\r\n]", " ", text)  # such as a locale's non-breaking spaces
    parts = re.split(r"\r\n?|\n", text)
    by_rank: dict[str, list[Line]] = {}
    for number, part in enumerate(parts, start=1):
        rank = label[0] if (label := _RANK.match(part)) else ""
        if part.removeprefix(rank).strip(f' "+-=:{DELIMITERS}\x1a'):
            line = Line(number, part.removeprefix(rank), number == len(parts))
            by_rank.setdefault(rank, []).append(line)
    return [line for rank_lines in by_rank.values() for line in rank_lines]
