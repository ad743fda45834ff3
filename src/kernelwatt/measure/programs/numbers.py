"""Read a number as C, Fortran or Python prints it, whatever the locale."""

import re
from fractions import Fraction

MAX_LENGTH = 1100
"""Longer text is not a number. C's `%f` prints the largest double with 316 characters."""

_DIGITS = r"\d+(?:_\d+)*"
_WRAPPED = re.compile(r"(?:np|numpy)\.\w+\((.*)\)")
_INTEGER = re.compile(rf"[-+]?{_DIGITS}", re.ASCII)
_DECIMAL = re.compile(
    rf"(?P<mantissa>[-+]?(?:{_DIGITS}\.?(?:{_DIGITS})?|\.{_DIGITS}))"
    r"(?:[edq](?P<exponent>[-+]?\d{1,4})|(?P<bare>[-+]\d{3,4}))?",
    re.ASCII | re.IGNORECASE,
)
_HEXADECIMAL = re.compile(
    r"(?P<sign>[-+]?)0x(?P<whole>[\da-f]+)(?:(?:\.(?P<part>[\da-f]*))?p(?P<power>[-+]?\d{1,5}))?",
    re.ASCII | re.IGNORECASE,
)
_NOT_A_NUMBER = re.compile(r"[-+]?[sq]?nan[sq]?(\(\w*\))?|\*+", re.IGNORECASE)
_INFINITY = re.compile(r"[-+]?inf(inity)?", re.IGNORECASE)


def read(text: str) -> int | Fraction | None:
    """Return the exact value of a finite number, or None if the text is not one.

    The value is an int only if it was printed as an integer.
    """
    parsed = _parse(text)
    return parsed[0] if parsed else None


def resolution(text: str) -> Fraction:
    """Return the value of a number's last printed digit, such as 0.01 for "1.50"."""
    parsed = _parse(text)
    return parsed[1] if parsed else Fraction(0)


def is_nan(text: str) -> bool:
    """Return whether the text is a NaN, or the asterisks of a Fortran field that overflowed."""
    return bool(_NOT_A_NUMBER.fullmatch(_unwrapped(text)))


def infinity_sign(text: str) -> int:
    """Return 1 or -1 if the text is an infinity, and 0 if it is not."""
    bare = _unwrapped(text)
    return 0 if not _INFINITY.fullmatch(bare) else -1 if bare.startswith("-") else 1


def is_cut(text: str, before: str, after: str) -> bool:
    """Return whether a number is only a part of one, as 1.5 is of 1.5e-03, -1.5 or 2,001.5."""
    goes_on = r"\d|[eEdD][-+]?\d" + ("" if "." in text else r"|[.,]\d")
    began = re.search(r"(\d[.,]?|(^|[\s=:])-)\Z", before)
    return read(text) is not None and bool(began or re.match(goes_on, after))


def advice_on(text: str) -> str:
    """Return what to add to a message about text that is not a number, if it starts with one."""
    has_suffix = read(text) is None and re.fullmatch(r"[-+]?\.?\d.*?[^\d.]", text)
    return "; keep a unit or a comma out of the pattern's group" if has_suffix else ""


def _unwrapped(text: str) -> str:
    """Return the number inside NumPy's `np.float64(1.5)`, or else the text, without spaces."""
    wrapped = _WRAPPED.fullmatch(text.strip())
    return wrapped[1].strip("'") if wrapped else text.strip()


def _parse(text: str) -> tuple[int | Fraction, Fraction] | None:
    """Return a number's value and resolution."""
    text = _unwrapped(text)
    if len(text) > MAX_LENGTH:
        return None
    if _INTEGER.fullmatch(text):
        return int(text), Fraction(1)
    if found := _HEXADECIMAL.fullmatch(text):
        part = found["part"] or ""
        digits = int(found["sign"] + found["whole"] + part, 16)
        if not found["power"]:
            return digits, Fraction(1)
        step = Fraction(2) ** (int(found["power"]) - 4 * len(part))
        return digits * step, step
    if found := _DECIMAL.fullmatch(text):
        whole, point, part = found["mantissa"].replace("_", "").partition(".")
        if found["bare"] and not point:  # Fortran drops the E of 1.0E-100, but 1-100 is a range
            return None
        step = Fraction(10) ** (int(found["exponent"] or found["bare"] or 0) - len(part))
        return int(whole + part) * step, step
    return None
