"""Ready-made checks for an answer that every backend must reproduce."""

import math
from collections.abc import Iterator, Mapping
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from kernelwatt.api import reference as references
from kernelwatt.api.precisions import HALF_EPSILON
from kernelwatt.api.problem import Problem, Verdict
from kernelwatt.api.reference import Reference, on_host

Tolerance = float | Mapping[str, float]
DEFAULT_RTOL = {
    "f32": 1e-5,
    "f64": 1e-12,
    "f16": 8 * HALF_EPSILON["f16"],
    "bf16": 4 * HALF_EPSILON["bf16"],
}
"""One rounding is at most half an epsilon. Any more for bf16 would pass an error of 5%."""
F16_MAX, F16_STEP = 65504, 2**-24
"""The largest f16 number, and the gap between those nearest to 0."""
CANCELLED_SHARE, MIN_CANCELLED_SIZE = 0.25, 32
"""In f16 and bf16, this share of an array with at least this many elements may have cancelled."""
_F16_OVERFLOWS = f"f16 holds nothing above {F16_MAX}: scale the input down, or use bf16"
MAX_ROUNDING = 1e-4
"""A fault suggests an `atol` only if no difference exceeds this share of the largest value."""
MIN_FINITE_SHARE = 0.1
"""At least this share of each array in a function's answer must be finite, or it shows little."""
CHUNK = 2**16
"""Arrays are compared this many elements at a time, so that the temporaries stay in the cache."""


class _Limits(NamedTuple):
    """How far a number may lie from the expected one."""

    rtol: float
    atol: float
    precision: str
    is_half_default: bool
    """Whether `rtol` is the default of f16 or bf16, which also allows for cancellation."""
    has_exact_integers: bool
    allows_non_finite: bool


def exactly(reference: Reference) -> Any:
    """Return a check that every number in a backend's answer equals the reference's.

    It accepts the same kinds of answer as `close_to`.

    Args:
        reference: The name of a backend that runs on the CPU, or a function that takes the problem
            and returns the right answer.

    Returns:
        A method to assign to the problem's `check`.

    Raises:
        TypeError: `reference` is neither a name nor a function.

    Example:
        check = exactly(lambda problem: np.sort(problem.keys))
    """
    return close_to(reference, rtol=0)


def close_to(reference: Reference, *, rtol: Tolerance = DEFAULT_RTOL, atol: Tolerance = 0) -> Any:
    """Return a check that every number in a backend's answer is close to the reference's.

    A number passes if it lies within `atol + rtol × abs(expected)` of the expected one. An answer
    is a number, an array of any supported library, or tuples, lists and dictionaries of those. The
    check also fails if the reference's answer is empty or not finite, or if `atol` is so large that
    an array of zeros would pass.

    In f16 and bf16, a result near 0 is often the difference of two rounded terms, and has their
    error. So with the default `rtol`, up to a quarter of an array's numbers may instead lie within
    `rtol` of its typical size (the upper quartile of those that are not 0). Integers must be equal.

    Args:
        reference: The name of a backend that runs on the CPU, or a function that takes the problem
            and returns the right answer. It runs once in each cell's process, and is not timed.
        rtol: The relative tolerance: a number, or a dictionary by precision in which a missing
            precision means 0. The default is 1e-5 for f32, 1e-12 for f64, 2^-7 (0.8%) for f16
            and 2^-5 (3%) for bf16.
        atol: The absolute tolerance, in the same form.

    Returns:
        A method to assign to the problem's `check`.

    Raises:
        ValueError: A tolerance is negative or not a finite number, or `rtol` is 1 or more.
        TypeError: `reference` is neither a name nor a function.

    Example:
        check = close_to("numpy", rtol={"f32": 1e-4, "f64": 1e-10})
    """
    return comparison(reference, rtol, atol)


def comparison(
    reference: Reference, rtol: Tolerance, atol: Tolerance, is_of_functions: bool = False
) -> Any:
    """Return the check of `close_to`, or with `is_of_functions` that of `bench`.

    The second never applies the default `rtol` to integers. It also accepts NaN and infinity where
    the reference has the same, because a function's answer, unlike an output, was not poisoned.
    """
    for name, given, limit in (("rtol", rtol, 1), ("atol", atol, math.inf)):
        values = given.values() if isinstance(given, Mapping) else [given]
        if not all(isinstance(value, Real) and 0 <= float(value) < limit for value in values):
            raise ValueError(
                f"{name} must be a number from 0 to below {limit},"
                " or a dictionary of such numbers by precision"
            )

    def check(problem: Problem, result: Any) -> Verdict:
        relative, absolute = (
            tolerance.get(problem.precision, 0) if isinstance(tolerance, Mapping) else tolerance
            for tolerance in (rtol, atol)
        )
        found = parts_of(result)
        expected = references.answer(problem, reference, parts_of)
        if found.keys() != expected.keys():
            parts = f"{', '.join(found)}, where the reference gave {', '.join(expected)}"
            return Verdict({}, [f"the backend gave {parts}"])
        if not any(part.size for part in expected.values()):
            return Verdict({}, ["the reference's answer is empty, so it checks nothing"])
        is_half_default = rtol is DEFAULT_RTOL and problem.precision in HALF_EPSILON
        has_exact_integers = is_half_default or (is_of_functions and rtol is DEFAULT_RTOL)
        rules = is_half_default, has_exact_integers, is_of_functions
        limits = _Limits(relative, absolute, problem.precision, *rules)
        comparisons = [_compare(name, found[name], expected[name], limits) for name in found]
        if faults := [fault for _, fault in comparisons if fault]:
            return Verdict({}, faults)
        largest = max(difference for difference, _ in comparisons)
        return Verdict({"largest_difference": largest, **references.described(reference)}, [])

    return references.as_method(check, reference, compared_with=reference)


class Parts(dict[str, Any]):
    """An answer whose parts have already been copied and named."""


def parts_of(result: Any) -> dict[str, Any]:
    """Copy each part of an answer to a NumPy array, under a name such as "the answer[0]"."""
    if isinstance(result, Parts):
        return result
    return {name: on_host(part) for name, part in _parts(result, "the answer")}


def _parts(result: Any, name: str) -> Iterator[tuple[str, Any]]:
    """Yield the name and value of each number or array in nested tuples, lists and dicts."""
    if isinstance(result, tuple | list) and all(np.isscalar(item) for item in result):
        yield name, np.asarray(result)
    elif isinstance(result, Mapping | tuple | list):
        for key, item in result.items() if isinstance(result, Mapping) else enumerate(result):
            yield from _parts(item, f"{name}[{key!r}]")
    else:
        yield name, result


def _compare(name: str, found: Any, expected: Any, limits: _Limits) -> tuple[float, str]:
    """Compare two arrays. Return their largest difference and "", or else 0 and a fault."""
    for whose, array in (("", found), ("the reference's part of ", expected)):
        if array.dtype.kind not in "biufc":
            what = "missing" if array.ndim == 0 and array.item() is None else "not made of numbers"
            return 0, f"{whose}{name} is {what}"
    if found.shape != expected.shape:
        return 0, f"{name} has the shape {found.shape}, and the reference's {expected.shape}"
    rtol, atol = limits.rtol, limits.atol
    if limits.has_exact_integers and {found.dtype.kind, expected.dtype.kind} <= set("biu"):
        rtol = 0  # counts and indices are not rounded
    elif limits.is_half_default and limits.precision == "f16":
        atol += F16_STEP
    shape, found, expected = found.shape, found.reshape(-1), expected.reshape(-1)
    if not all(np.isfinite(expected[k : k + CHUNK]).all() for k in range(0, found.size, CHUNK)):
        is_finite = np.isfinite(expected)
        overflows = limits.precision == "f16" and np.isposinf(expected.real).any()
        if not limits.allows_non_finite or overflows or is_finite.mean() < MIN_FINITE_SHARE:
            return 0, _not_finite(name, expected, limits.precision)
        is_alike = (found == expected) | (np.isnan(found) & np.isnan(expected))
        if (unlike := np.flatnonzero(~(is_finite | is_alike))).size:
            return 0, _describe(name, found, expected, shape, int(unlike[0]))
        found, expected = np.where(is_finite, found, 0), np.where(is_finite, expected, 0)
    wrong, first, largest, scale = _differences(found, expected, rtol, atol)
    if limits.is_half_default and rtol and 0 < wrong <= CANCELLED_SHARE * found.size:
        wrong, first, _, _ = _differences(found, expected, rtol, atol, _typical_size(expected))
    if wrong:
        count = f"{wrong} of {found.size} numbers differ: " if found.size > 1 else ""
        cause = f". {_F16_OVERFLOWS}" * bool(limits.precision == "f16" and np.isinf(found[first]))
        may_be_rounding = 0 < largest <= min(10 * rtol, MAX_ROUNDING) * scale
        if may_be_rounding and np.isfinite(found).all():
            sizes = f"by at most {largest:.2g}, in values up to {scale:.2g}"
            fix = f"If that is only rounding, pass atol={2 * largest:.0e}"
            cause = f". The tolerance is rtol={rtol:g}, and they differ {sizes}. {fix}"
        return 0, f"{count}{_describe(name, found, expected, shape, first)}{cause}"
    if 0 < scale <= limits.atol:
        return 0, f"atol = {limits.atol:g} would pass zeros for all of {name}: take a smaller one"
    if 0 < scale <= atol:
        return 0, f"all of {name} is too close to 0 for {limits.precision}: scale the input up"
    return largest, ""


def _describe(name: str, found: Any, expected: Any, shape: tuple[int, ...], at: int) -> str:
    """Describe the element `at` of two arrays of this shape that were flattened."""
    index = list(map(int, np.unravel_index(at, shape)))
    return f"{name}{index or ''} is {found[at]!s}, and the reference's {expected[at]!s}"


def _differences(
    found: Any, expected: Any, rtol: float, atol: float, least_size: float = 0
) -> tuple[int, int, float, float]:
    """Compare two flat arrays. `rtol` applies to each expected magnitude, or `least_size` if more.

    Returns:
        How many numbers are wrong, the index of the first, the largest difference, and the largest
        expected magnitude.
    """
    wrong, first, largest, scale = 0, 0, 0.0, 0.0
    for start in range(0, found.size, CHUNK):
        ours, theirs = found[start : start + CHUNK], expected[start : start + CHUNK]
        exact = theirs.astype(np.result_type(theirs, ours, float))
        difference, size = abs(ours - exact), abs(exact)
        allowed = atol + rtol * (np.maximum(size, least_size) if least_size else size)
        # Without a tolerance, compare directly: integers above 2^53 can round to the same float.
        is_right = difference <= allowed if atol or rtol else ours == theirs
        if not wrong and not is_right.all():
            first = start + int(is_right.argmin())
        wrong += int((~is_right).sum())
        largest, scale = max(largest, float(difference.max())), max(scale, float(size.max()))
    return wrong, first, largest, scale


def _typical_size(values: Any) -> float:
    """Return the upper quartile of the magnitudes that are not 0, or 0 if there are too few."""
    # A fixed stride could meet only one column of a matrix.
    picks = np.random.default_rng(0).integers(len(values), size=min(len(values), 2**16))
    sample = values if len(picks) == len(values) else values[picks]
    sizes = abs(sample[sample != 0].astype(complex))
    return float(np.quantile(sizes, 0.75)) if len(sizes) >= MIN_CANCELLED_SIZE else 0


def _not_finite(name: str, expected: Any, precision: str) -> str:
    """Return the fault for a reference's answer that holds NaN or infinity."""
    if precision == "f16" and np.isinf(expected).any():
        return f"the reference overflows to infinity in {name}. {_F16_OVERFLOWS}"
    if np.isinf(expected).any():
        return f"the reference is not finite in {name}: it overflows, or divides by 0"
    return f"the reference left {name} partly unwritten, or not finite"
