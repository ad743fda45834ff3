"""A ready check for Monte Carlo code, whose backends draw different numbers."""

import math
from functools import partial
from typing import Any, NamedTuple

from kernelwatt.api import reference as references
from kernelwatt.api.problem import MonteCarlo, Verdict
from kernelwatt.api.reference import Reference, on_host
from kernelwatt.api.statistical_checks import STANDARD_ERRORS

VAGUEST = 10
"""A standard error this many times the reference's would let almost any value pass."""
DEFAULT_TARGET = 1e-3
_OTHER_SEED = 0x2545F491
"""Flips bits of the seed, and keeps one of 32 bits within them."""


class Estimate(NamedTuple):
    """What a Monte Carlo backend's `download` returns."""

    value: Any
    standard_error: Any


def agrees_with(
    reference: Reference, *, n: int | None = None, target_error: float | None = None
) -> Any:
    """A problem's `check`: an `Estimate` lies within five standard errors of the reference's.

    The reference runs with another seed, at the cell's size or at `n`. The report gives the time
    and the joules to reach `target_error`, by default 0.1% of the reference's value.
    """
    if n is not None and not (n >= 1 and n == int(n)):
        raise ValueError("n must be a whole number, from 1 up")
    if target_error is not None and not 0 < target_error < math.inf:
        raise ValueError("target_error must be above 0")

    def check(problem: MonteCarlo, result: Any) -> Verdict:
        size = int(n or problem.n)
        found = read(result)
        solved = partial(
            references.answer, problem, reference, read, seed=problem.seed ^ _OTHER_SEED
        )
        if not found or not (expected := solved(n=size)):
            who = "the reference" if found else "the backend"
            return Verdict({}, [f"{who} gave no Estimate of a finite value and standard error"])
        coarse = solved(n=coarser(size)) if isinstance(reference, str) and coarser(size) else None
        if coarse and (fault := not_falling(coarse, expected.standard_error)):
            return Verdict({}, [f"the reference's {fault}"])
        answer = {
            **found._asdict(),
            "reference_value": expected.value,
            "reference_standard_error": expected.standard_error,
            "reference_n": size,
            "target_error": target_error or DEFAULT_TARGET * (abs(expected.value) or 1),
        }
        at_this_size = expected.standard_error * math.sqrt(size / problem.n)
        faults = [fault] if (fault := _fault(found, expected, at_this_size)) else []
        return Verdict(answer | references.described(reference), faults)

    return references.as_method(check, reference, needs_seed=True)


def coarser(n: int) -> int:
    """A size at which the error should be four times as large, or 0 if that is too small."""
    return n // 16 if n >= 1600 else 0


def not_falling(coarse: Estimate, error: float) -> str:
    if not 0 < coarse.standard_error < 1.5 * error:
        return ""
    errors = f"{error:.2g}, and {coarse.standard_error:.2g} at a sixteenth of the size"
    return f"standard error is {errors}: is it divided by √n?"


def read(result: Any) -> Estimate | None:
    try:
        value, error = (float(on_host(part).item()) for part in result)
    except (TypeError, ValueError):
        return None
    return Estimate(value, error) if math.isfinite(value) and 0 <= error < math.inf else None


def _fault(found: Estimate, expected: Estimate, usual_error: float) -> str:
    if not found.standard_error:
        return "its standard error is 0: take a larger n"
    if 0 < VAGUEST * usual_error < found.standard_error:
        times = f"{found.standard_error / usual_error:.3g} times the reference's at this size"
        return f"its standard error is {times}, which is too large to check it by"
    error = math.hypot(found.standard_error, expected.standard_error)
    if (apart := abs(found.value - expected.value) / error) <= STANDARD_ERRORS:
        return ""
    ours, theirs = (f"{value:.7g} ± {error:.2g}" for value, error in (found, expected))
    return f"{ours} lies {apart:.1f} standard errors from the reference's {theirs}"
