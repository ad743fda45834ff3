"""Ready checks for an answer that every backend must reproduce."""

import math
from collections.abc import Iterator, Mapping
from numbers import Real
from typing import Any

import numpy as np

from kernelwatt.api import reference as references
from kernelwatt.api.problem import Problem, Verdict
from kernelwatt.api.reference import Reference, on_host

Tolerance = float | Mapping[str, float]
DEFAULT_RTOL = {"f32": 1e-5, "f64": 1e-12}
CHUNK = 2**22


def exactly(reference: Reference) -> Any:
    """A problem's `check`: every number equals the reference's.

    The reference is the name of a backend that runs on the CPU, or a function of the problem.
    """
    return close_to(reference, rtol=0)


def close_to(reference: Reference, *, rtol: Tolerance = DEFAULT_RTOL, atol: Tolerance = 0) -> Any:
    """A problem's `check`: every number lies within atol + rtol × |the reference's|.

    A tolerance is one number, or a number for each precision; one that is left out is 0.
    """
    for name, given, limit in (("rtol", rtol, 1), ("atol", atol, math.inf)):
        values = given.values() if isinstance(given, Mapping) else [given]
        if not all(isinstance(value, Real) and 0 <= float(value) < limit for value in values):
            raise ValueError(f"{name} must be a number from 0 to below {limit}, or one a precision")

    def check(problem: Problem, result: Any) -> Verdict:
        relative, absolute = (
            own.get(problem.precision, 0) if isinstance(own, Mapping) else own
            for own in (rtol, atol)
        )
        found = _copied(result)
        expected = references.answer(problem, reference, _copied)
        if found.keys() != expected.keys():
            parts = f"{', '.join(found)}, where the reference gave {', '.join(expected)}"
            return Verdict({}, [f"the backend gave {parts}"])
        if not any(part.size for part in expected.values()):
            return Verdict({}, ["the reference's answer is empty, so it checks nothing"])
        judged = [_judge(name, found[name], expected[name], relative, absolute) for name in found]
        if faults := [fault for _, fault in judged if fault]:
            return Verdict({}, faults)
        largest = max(difference for difference, _ in judged)
        return Verdict({"largest_difference": largest, **references.described(reference)}, [])

    return references.as_method(check, reference)


def _copied(result: Any) -> dict[str, Any]:
    return {name: on_host(part) for name, part in _parts(result, "the answer")}


def _parts(result: Any, name: str) -> Iterator[tuple[str, Any]]:
    """The numbers and arrays in a tuple, a list or a dictionary."""
    if isinstance(result, tuple | list) and all(np.isscalar(item) for item in result):
        yield name, np.asarray(result)
    elif isinstance(result, Mapping | tuple | list):
        for key, item in result.items() if isinstance(result, Mapping) else enumerate(result):
            yield from _parts(item, f"{name}[{key!r}]")
    else:
        yield name, result


def _judge(name: str, found: Any, expected: Any, rtol: float, atol: float) -> tuple[float, str]:
    """The largest difference, and a fault or ""."""
    for whose, array in (("", found), ("the reference's part of ", expected)):
        if array.dtype.kind not in "biufc":
            what = "missing" if array.ndim == 0 and array.item() is None else "not made of numbers"
            return 0, f"{whose}{name} is {what}"
    if found.shape != expected.shape:
        return 0, f"{name} has the shape {found.shape}, and the reference's {expected.shape}"
    shape, found, expected = found.shape, found.reshape(-1), expected.reshape(-1)
    wrong, first, largest, scale = 0, 0, 0.0, 0.0
    for start in range(0, found.size, CHUNK):
        ours, theirs = found[start : start + CHUNK], expected[start : start + CHUNK]
        if not np.isfinite(theirs).all():
            return 0, f"the reference left {name} partly unwritten, or not finite"
        exact = theirs.astype(np.result_type(theirs, ours, float))
        difference, size = abs(ours - exact), abs(exact)
        # Integers past 2^53 would round to the same float.
        is_right = difference <= atol + rtol * size if atol or rtol else ours == theirs
        if not wrong and not is_right.all():
            first = start + int(is_right.argmin())
        wrong += int((~is_right).sum())
        largest, scale = max(largest, float(difference.max())), max(scale, float(size.max()))
    if wrong:
        index = list(map(int, np.unravel_index(first, shape)))
        values = f"is {found[first]!s}, and the reference's {expected[first]!s}"
        count = f"{wrong} of {found.size} numbers differ: " * (found.size > 1)
        return 0, f"{count}{name}{index or ''} {values}"
    if 0 < scale <= atol:
        return 0, f"atol = {atol:g} would pass zeros for all of {name}: take a smaller one"
    return largest, ""
