"""Read the numbers in a table's cells, with a decimal point or a decimal comma."""

import math
import re

from kernelwatt.api.errors import BadInput, quote

NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([ed][-+]?\d+)?", re.ASCII | re.IGNORECASE)
_MAYBE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")


def number_in(cell: str) -> float:
    """Return the number in a cell, or NaN if it holds none. Fortran writes 1e3 as 1D3."""
    text = cell.replace("\N{MINUS SIGN}", "-").lower()
    return float(text.replace(",", ".").replace("d", "e")) if NUMBER.fullmatch(text) else math.nan


def finite_number(cell: str, where: str, marks: "DecimalMarks") -> float:
    """Return the number in a cell, and show it to `marks`. An error starts with `where`."""
    if not cell:
        raise BadInput(f"{where}: the value is missing")
    if not math.isfinite(value := number_in(cell)):
        example = "such as 1234.5 or 1234,5, with no unit or thousands separator"
        raise BadInput(f"{where}: {quote(cell)} is not a finite number, {example}")
    marks.see(cell.replace("\N{MINUS SIGN}", "-"), where)
    return value


class DecimalMarks:
    """Finds numbers such as 1.000 or 1,000, which could mean either one or a thousand.

    Which they mean depends on the rest of the file, so `see` collects evidence from every cell, and
    `check` raises BadInput if a number is still ambiguous.
    """

    def __init__(self) -> None:
        self._certain: set[str] = set()
        self._ambiguous: dict[str, str] = {}

    def see(self, cell: str, where: str) -> None:
        for mark in {*cell} & {".", ","}:
            if _MAYBE_THOUSANDS.fullmatch(cell):
                self._ambiguous.setdefault(mark, f"{where}: {quote(cell)}")
            else:
                self._certain.add(mark)

    def check(self, delimiter: str) -> None:
        for mark, where in self._ambiguous.items():
            others = {*self._certain, *self._ambiguous} - {mark}
            is_usual = mark == ("," if delimiter == ";" else ".")
            if mark not in self._certain and (others or not is_usual):
                raise BadInput(f"{where} may hold a thousands separator: save it without one")
