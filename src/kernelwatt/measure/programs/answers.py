"""Compare the answer that a program printed with the right one."""

import sys
from collections.abc import Iterator, Mapping
from fractions import Fraction

from kernelwatt.api.errors import quote
from kernelwatt.measure.programs import numbers

MAX_ROUNDED_INTEGER = 2**53
"""Larger integers cannot be rounded doubles. They are hashes or counts, and must be equal."""


def faults(
    answer: Mapping[str, str], right: Mapping[str, str], rtol: float, atol: float, source: str
) -> Iterator[str]:
    """Yield a sentence for each wrong part of an answer. `source` says whose `right` is."""
    for name, text in answer.items():
        if numbers.is_nan(text):
            yield f"{name} is {_shown(text)}, which is not a number"
        elif name in right and not agrees(text, right[name], rtol, atol):
            is_numeric = None not in (numbers.read(text), numbers.read(right[name]))
            note = f" (rtol {rtol:g}, atol {atol:g})" if is_numeric and rtol + atol else ""
            note = note or numbers.advice_on(text)
            yield f"{name} is {_shown(text)}, but {source} {_shown(right[name])}{note}"


def agrees(text: str, right: str, rtol: float, atol: float) -> bool:
    """Return whether two numbers are within the tolerance, or two other texts are equal."""
    if numbers.is_nan(text):
        return False
    if sign := numbers.infinity_sign(text):
        return sign == numbers.infinity_sign(right)
    value, expected = numbers.read(text), numbers.read(right)
    if value is None or expected is None:
        return text.strip() == right.strip()
    if isinstance(value, int) and isinstance(expected, int):
        if abs(expected) > MAX_ROUNDED_INTEGER or "x" in (text + right).lower():  # a hash
            return value == expected
    elif _is_double(value) and _is_double(expected) and float(value) == float(expected):
        return True  # one double, printed with more or fewer digits
    tolerance = Fraction(str(atol)) + Fraction(str(rtol)) * max(expected, -expected)
    return expected - tolerance <= value <= expected + tolerance


def recorded(text: str) -> int | float | str:
    """Return a part of an answer for a record: a number if a double holds it, or else its text."""
    value = numbers.read(text)
    if isinstance(value, int):
        return value if abs(value) <= MAX_ROUNDED_INTEGER else text
    if value is not None and _is_double(value):
        return float(value)
    return text if len(text) <= 200 else text[:197] + "..."


def _is_double(value: int | Fraction) -> bool:
    """Return whether a double holds the value to its full precision."""
    return not value or sys.float_info.min <= max(value, -value) <= sys.float_info.max


def _shown(text: str) -> str:
    return text if numbers.read(text) is not None and len(text) <= 60 else quote(text)
