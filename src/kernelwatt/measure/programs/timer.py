"""Read the time that a program printed, and refuse one that cannot be right."""

from fractions import Fraction

from kernelwatt.api.errors import quote
from kernelwatt.measure.programs import numbers
from kernelwatt.measure.programs.output import Found

_CLOCK_DRIFT = Fraction(1, 1000)
"""How much two of a machine's clocks may differ in rate. NTP slews one by up to half of this."""


class BadTime(Exception):
    """A printed time cannot be used. The message says why."""


def seconds(found: Found, unit_s: float, process_s: float) -> float:
    """Return the time that a pattern found in the output of a process that took `process_s`."""
    text = found.text
    if found.matches > 1:
        raise BadTime(
            f"the time's pattern matches {found.matches} times, and one of them may be only a step"
            " or a rank: make it match just the time of the whole work"
        )
    if (value := numbers.read(text)) is None:
        advice = ": widen its Fortran format" if "*" in text else numbers.advice_on(text)
        raise BadTime(f"its printed time {quote(text)} is not a finite number{advice}")
    unit = Fraction(unit_s)
    if value * unit < Fraction(1, 10**15):
        advice = "it must be positive" if value < 0 else "print more digits, or take a larger n"
        raise BadTime(f"its printed time is {quote(text)}: {advice}")
    # Rounding may have added half of the last digit.
    if (value - numbers.resolution(text) / 2) * unit > Fraction(process_s) * (1 + _CLOCK_DRIFT):
        raise BadTime(
            f"its printed time, {quote(text)} in units of {unit_s:g} s, exceeds the"
            f" {process_s:.4g} s of its whole process: check the unit, and that it is wall-clock"
            " time and not the CPU time of several threads"
        )
    return float(value * unit)
