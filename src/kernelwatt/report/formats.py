"""How the numbers of a table's column, or of a plot's axis, are shown."""

from collections.abc import Callable
from typing import NamedTuple

from kernelwatt.analysis import units


class Format(NamedTuple):
    """A way to show a number."""

    text: Callable[[float], str]
    """Formats a value with its unit, as in "1.5 ms"."""
    unit: str = ""
    """The unit of the plain number, such as "s". A CSV file has it in the column's heading."""
    has_prefix: bool = False
    """Whether the number is shown with an SI prefix."""


def si(unit: str, digits: int = 3) -> Format:
    """Return the format that gives a unit an SI prefix, as in "2.15 nJ"."""
    largest = 0 if unit == "s" else 15
    return Format(lambda value: units.prefixed(value, unit, digits, largest), unit, True)


def plain(spec: str, unit: str = "") -> Format:
    """Return the format for one of Python's format specifications, such as ".2f"."""
    return Format(lambda value: f"{value:{spec}}\N{NO-BREAK SPACE}{unit}".rstrip(), unit)


SECONDS, ROUGH_SECONDS, JOULES, BYTES, RATE = si("s", 4), si("s"), si("J"), si("B"), si("", 4)
SIZE = Format(lambda n: units.size(round(n)))
COUNT = plain(",.0f")
RATIO = Format(lambda ratio: units.ratio(ratio) if ratio >= 0.1 else f"{ratio:.2g}×")
PERCENT = Format(units.percent)
