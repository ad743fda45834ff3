"""Parse the numbers, vectors and lists that a study writes for a scene.

A parser's result is part of the cell's key, so it is the same for every spelling of a value.
"""

import math
import re

from kernelwatt.api.errors import BadInput, quote
from kernelwatt.workloads.common.table_numbers import number_in
from kernelwatt.workloads.voxel._scene import Vector

NO_GATE = "none"


def positive(text: str, low: float, high: float) -> float:
    """Parse a number from `low` to `high`."""
    if not low <= (value := _number(text)) <= high:
        raise BadInput(f"{quote(text)} is not a number from {low:g} to {high:g}, with no unit")
    return value


def gate(text: str) -> float | str:
    """Parse a time in ns, or return NO_GATE for "none" or "inf"."""
    if text.strip().casefold() in (NO_GATE, "no", "off", "inf", ".inf", "infinity"):
        return NO_GATE
    try:
        return positive(text, 1e-9, 1e12)
    except BadInput as error:
        raise BadInput(f"{error}. For no gate, write {NO_GATE}") from None


def boolean(text: str) -> bool:
    """Parse true or false, which may also be written yes or no, on or off, and 1 or 0."""
    word = text.strip().casefold()
    if word not in ("true", "yes", "on", "1", "false", "no", "off", "0"):
        raise BadInput(f"{quote(text)} is neither true nor false")
    return word in ("true", "yes", "on", "1")


def vector(text: str) -> Vector:
    """Parse three numbers, such as "29 29 0" or "(29, 29, 0)"."""
    values = list(map(_number, _items(text)))
    if len(values) != 3 or not all(map(math.isfinite, values)):
        raise BadInput(
            f"{quote(text)} is not three numbers: write x, y and z with spaces between them, as in"
            " 29 29 0. Use no brackets in a study, where a list means one cell for each item"
        )
    x, y, z = values
    return x, y, z


def position(text: str) -> str:
    """Return the one spelling of a point, such as "29 29.5 0"."""
    return spelled(vector(text))


def direction(text: str) -> str:
    """Return the one spelling of a direction, in which its largest component is 1 or −1.

    A component that is only rounding, such as the 6e-17 of cos 90°, becomes 0.
    """
    x, y, z = vector(text)
    if not (largest := max(abs(x), abs(y), abs(z))):
        raise BadInput(f"{quote(text)} points nowhere: write a direction such as 0 0 1")
    x, y, z = (own / largest if abs(own) > 1e-9 * largest else 0 for own in (x, y, z))
    return spelled((x, y, z))


def labels(text: str) -> str:
    """Return the one spelling of a set of labels, such as "2 5"."""
    items = _items(text)
    if not (items and all(re.fullmatch(r"[0-9]{1,30}", item) for item in items)):
        raise BadInput(f"{quote(text)} is not a set of labels: write whole numbers, as in 2 5")
    return " ".join(map(str, sorted(set(map(int, items)))))


def spelled(values: Vector) -> str:
    """Return a vector as a study writes it."""
    return " ".join(f"{value + 0.0:.12g}" for value in values)  # adding 0 turns −0 into 0


def _items(text: str) -> list[str]:
    """Split at commas or else at spaces, so that "29,5 0" is never taken for three numbers."""
    bare = text.strip().strip("[]()")
    return [item.strip() for item in bare.split("," if "," in bare else None)]


def _number(text: str) -> float:
    """Return the number, or NaN. As everywhere in a study, a comma is not a decimal mark."""
    return math.nan if "," in text else number_in(text.strip())
