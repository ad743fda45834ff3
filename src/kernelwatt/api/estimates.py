"""A ready-made check for Monte Carlo workloads, whose backends draw different random numbers."""

import math
from functools import partial
from typing import Any, NamedTuple

from kernelwatt.api import reference as references
from kernelwatt.api.precisions import HALF_EPSILON
from kernelwatt.api.problem import MonteCarlo, Verdict
from kernelwatt.api.reference import Reference, on_host
from kernelwatt.api.statistical_checks import STANDARD_ERRORS

MAX_ERROR_RATIO = 10
"""A check fails if the backend's standard error is over this many times the reference's.

Such a large error would let almost any value pass.
"""
DEFAULT_TARGET = 1e-3
"""The default `target_error`, as a fraction of the reference's value."""
HALF_ROUNDING = 2
"""In f16 and bf16, two values may also differ by this many epsilons, as a share of their size.

Rounding does not average out, so at a large n it exceeds the standard error.
"""
_OTHER_SEED = 0x2545F491
"""XORed with the problem's seed to give the reference's. A 32-bit seed stays within 32 bits."""


class Estimate(NamedTuple):
    """What a Monte Carlo backend's `download` returns for the check `agrees_with`.

    Each field is a number, or a one-element array on the host or the device.

    Args:
        value: The estimated quantity.
        standard_error: The standard error of that value, which falls as 1/√n.

    Example:
        def download(self):
            return Estimate(self.x.mean(), self.x.std() / math.sqrt(self.problem.n))
    """

    value: Any
    standard_error: Any


def agrees_with(
    reference: Reference, *, n: int | None = None, target_error: float | None = None
) -> Any:
    """Return a check that a backend's `Estimate` agrees statistically with a reference's.

    The two values must lie within five joint standard errors of each other, plus 0.2% in f16 and
    1.6% in bf16 for rounding. The reference runs with another seed, so the problem must be a
    `MonteCarlo` whose n counts the samples.

    The check also fails if the backend's standard error is 0, or over ten times the reference's at
    the same size. From n = 1,600, the standard error at n / 16 must be at least 1.5 times as large.

    Args:
        reference: The name of a backend that runs on the CPU, or a function that takes the problem
            and returns an `Estimate`.
        n: The size at which to run the reference. The default is the cell's size. If the expected
            value does not depend on the size, pass `n=10_000` to run a slow reference at that
            smaller size.
        target_error: The report gives the time and the joules needed to reach this standard error.
            The default is 0.1% of the reference's value.

    Returns:
        A method to assign to the problem's `check`.

    Raises:
        ValueError: `n` is not a whole number of at least 1, or `target_error` is not a finite
            number above 0.
        TypeError: `reference` is neither a name nor a function.

    Example:
        class Pi(MonteCarlo):
            unit = "sample"
            check = agrees_with("numpy", n=100_000, target_error=1e-4)
    """
    if n is not None and not (n >= 1 and n == int(n)):
        raise ValueError("n must be a whole number, from 1 up")
    if target_error is not None and not 0 < target_error < math.inf:
        raise ValueError("target_error must be above 0")

    def check(problem: MonteCarlo, result: Any) -> Verdict:
        size = int(n or problem.n)
        found = read_estimate(result)
        run_reference = partial(
            references.answer, problem, reference, read_estimate, seed=problem.seed ^ _OTHER_SEED
        )
        if not found or not (expected := run_reference(n=size)):
            who = "the reference" if found else "the backend"
            return Verdict({}, [f"{who} gave no Estimate of a finite value and standard error"])
        coarse = (
            run_reference(n=smaller_size(size))
            if isinstance(reference, str) and smaller_size(size)
            else None
        )
        if coarse and (fault := convergence_fault(coarse, expected.standard_error)):
            return Verdict({}, [f"the reference's {fault}"])
        answer = {
            **found._asdict(),
            "reference_value": expected.value,
            "reference_standard_error": expected.standard_error,
            "reference_n": size,
            "target_error": target_error or DEFAULT_TARGET * (abs(expected.value) or 1),
        }
        at_this_size = expected.standard_error * math.sqrt(size / problem.n)
        rounding = HALF_ROUNDING * HALF_EPSILON.get(problem.precision, 0) * abs(expected.value)
        faults = [fault] if (fault := _fault(found, expected, at_this_size, rounding)) else []
        return Verdict(answer | references.described(reference), faults)

    return references.as_method(check, reference, needs_seed=True)


def smaller_size(n: int) -> int:
    """Return n / 16, where the standard error should be four times as large, or 0 if n < 1600."""
    return n // 16 if n >= 1600 else 0


def convergence_fault(coarse: Estimate, error: float) -> str:
    """Return a fault if the standard error barely falls as n grows, or else "".

    `error` is the standard error at size n, and `coarse` is the estimate at `smaller_size(n)`.
    """
    if not 0 < coarse.standard_error < 1.5 * error:
        return ""
    errors = f"{error:.2g}, and {coarse.standard_error:.2g} at a sixteenth of the size"
    return f"standard error is {errors}: is it divided by √n?"


def read_estimate(result: Any) -> Estimate | None:
    """Convert a backend's result to an `Estimate` of finite floats. Return None if that fails."""
    try:
        value, error = (float(on_host(part).item()) for part in result)
    except (TypeError, ValueError):
        return None
    return Estimate(value, error) if math.isfinite(value) and 0 <= error < math.inf else None


def _fault(found: Estimate, expected: Estimate, usual_error: float, rounding: float) -> str:
    """Return what is wrong with an estimate, or "".

    `usual_error` is the reference's standard error, scaled to the cell's size. The two values may
    differ by `rounding` beyond their standard errors.
    """
    if not found.standard_error:
        return "its standard error is 0: take a larger n"
    if 0 < MAX_ERROR_RATIO * usual_error < found.standard_error:
        times = f"{found.standard_error / usual_error:.3g} times the reference's at this size"
        return f"its standard error is {times}, which is too large for a useful check"
    error = math.hypot(found.standard_error, expected.standard_error)
    distance = abs(found.value - expected.value) / error
    if distance <= STANDARD_ERRORS + rounding / error:
        return ""
    ours, theirs = (f"{value:.7g} ± {error:.2g}" for value, error in (found, expected))
    return f"{ours} lies {distance:.1f} standard errors from the reference's {theirs}"
