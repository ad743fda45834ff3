"""Split a table into its header and its rows, whichever delimiter it has."""

import csv
import re
from collections.abc import Callable, Iterator, Sequence

from kernelwatt.api.errors import BadInput
from kernelwatt.text import lines_of
from kernelwatt.workloads.common.table_numbers import NUMBER

Row = tuple[int, list[str]]
"""A row's number, counted from 1 as in a spreadsheet, and its cells."""

_DELIMITERS = ",;\t| "
_DRAWN_LINE = re.compile(r"[-=+:]{3,}|```\w*")


class DelimitedTable:
    """A table as spreadsheets and scripts save it, with a header row that names its columns.

    Args:
        text: The file's text.
        columns: The columns that the table needs.
        column_of: Returns the column that a cell of the header names, or "" for any other.
        item: What a row describes, such as "body".
    """

    def __init__(
        self, text: str, columns: Sequence[str], column_of: Callable[[str], str], item: str
    ) -> None:
        self._text = text = text.rstrip("\x1a")  # DOS editors end a file with Ctrl-Z
        self._item = item
        self.needed = f"{', '.join(columns[:-1])} and {columns[-1]}"
        self.delimiter, (self.header_row, self.names) = self._header(len(columns), column_of)
        self.width = max(k for k, name in enumerate(self.names) if name) + 1

    def data_rows(self, places: list[int]) -> Iterator[Row]:
        """Yield the rows below the header, each with a cell for every column.

        `places` has the index of each needed column. Blank rows and comments are left out.
        """
        for row, cells in _rows(self._text, self.delimiter):
            if row > self.header_row and not self._is_comment(row, cells, places):
                yield row, self._filled(row, cells, places)

    def _header(self, needed: int, column_of: Callable[[str], str]) -> tuple[str, Row]:
        """Return the delimiter and the first row that names the most columns under any."""
        most, best = 0, ("", (0, list[str]()))
        for delimiter in _DELIMITERS:
            for row, cells in _rows(self._text[:50_000], delimiter):
                names = (cell for cell in cells if not NUMBER.fullmatch(cell))
                if (count := len(set(map(column_of, names)) - {""})) > most:
                    most, best = count, (delimiter, (row, cells))
                if most == needed:
                    return best
        if most < 2:
            raise BadInput(f"no row names the columns: start with a row of {self.needed}")
        return best

    def _filled(self, row: int, cells: list[str], places: list[int]) -> list[str]:
        if "\n" in "".join(cells) and any(
            "\n" in cell and cell.count(self.delimiter) >= len(places) - 1 for cell in cells
        ):
            raise BadInput(f"row {row} runs into the next row: is a quote left open?")
        if any(cells[self.width :]):
            fix = "with decimal commas, separate the columns with semicolons"
            if self.delimiter != ",":
                fix = "name every column, and put text that holds the separator in quotes"
            raise BadInput(f"row {row} has more values than row {self.header_row} has names: {fix}")
        # Between spaces, a value that is left out would shift the rest into other columns.
        if self.delimiter == " " and len(places) <= max(places) < len(cells) < self.width:
            fix = "fill in every column, or separate the columns with commas"
            raise BadInput(f"row {row} lacks a value that row {self.header_row} names: {fix}")
        return cells + [""] * (self.width - len(cells))

    def _is_comment(self, row: int, cells: list[str], places: list[int]) -> bool:
        """Return whether a row is a comment or a drawn line. One with #DIV/0! first is neither."""
        if not cells[0].startswith("#"):
            return all(map(_DRAWN_LINE.fullmatch, filter(None, cells)))
        if sum(bool(NUMBER.fullmatch(cell)) or cell.startswith("#") for cell in cells) < 4:
            return True
        if 0 in places:
            return bool(NUMBER.fullmatch(cells[0].lstrip("# ")))
        raise BadInput(f"row {row} may be a {self._item} or a comment: remove the #, or the row")


def _rows(text: str, delimiter: str) -> Iterator[Row]:
    """Yield each row that is not blank."""
    lines = map(_between_spaces, lines_of(text)) if delimiter == " " else lines_of(text)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    row = 0
    try:
        for row, cells in enumerate(reader, start=1):
            if any(cells := list(map(str.strip, cells))):
                yield row, cells
    except csv.Error:
        raise BadInput(f"row {row + 1} never ends: is a quote left open?") from None


def _between_spaces(line: str) -> str:
    """Keep numpy.savetxt's leading "# ", and a unit in brackets, from counting as columns."""
    line = re.sub(r"^(#?) *", r"\1", line.replace("\t", " ").strip(" \n")) + "\n"
    if "(" not in line and "[" not in line:
        return line
    unit = r"(?<=\w) *[(\[][^)\]\n]{0,40}[)\]]"
    return re.sub(unit, lambda found: found[0].replace(" ", "\N{NO-BREAK SPACE}"), line)
