"""The lines of a profiler's text, split into cells."""

import csv
import re
from typing import NamedTuple

DELIMITERS = ",;\t|"
_RANK = re.compile(r" *\d+: |\[\d+,\d+\]<std(out|err)>:")
"""What `srun --label` and `mpirun --tag-output` put before each line."""


class Line(NamedTuple):
    number: int
    text: str
    is_unfinished: bool
    """It is the last, and no line end follows it."""

    def cells(self, delimiter: str) -> list[str] | None:
        """None if a quote is left open."""
        text = self.text
        if delimiter == "|":  # a drawn table, which quotes nothing
            return [cell.strip() for cell in text.strip().strip("|").split("|")]
        if text.count('"') % 2:
            return None
        try:
            cells = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True))
        except csv.Error:
            return None
        return [cell.strip() for cell in cells]


def split(text: str) -> list[Line]:
    """Less the empty lines, a spreadsheet's too, and those that only draw a rule.

    The lines of each rank of a parallel program are brought together.
    """
    text = re.sub(r"\x1b\[[\d;]*m|\0", "", text)  # a terminal's colours, and padding
    text = re.sub(r"[^\S\t\r\n]", " ", text)  # locales and web pages have other spaces
    parts = re.split(r"\r\n?|\n", text)
    by_rank: dict[str, list[Line]] = {}
    for number, part in enumerate(parts, start=1):
        rank = found[0] if (found := _RANK.match(part)) else ""
        if part.removeprefix(rank).strip(f' "+-=:{DELIMITERS}\x1a'):
            line = Line(number, part.removeprefix(rank), number == len(parts))
            by_rank.setdefault(rank, []).append(line)
    return [line for own in by_rank.values() for line in own]
