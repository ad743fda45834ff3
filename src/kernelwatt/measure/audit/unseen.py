"""Make problems that a backend has never seen, so that it cannot know their answers.

Each is drawn at random, so not even a cache on disk from an earlier process has it.
"""

import math
import random
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from kernelwatt.api.arrays import from_torch, to_torch
from kernelwatt.api.precisions import kind_of
from kernelwatt.api.problem import Array, Parameter, Problem
from kernelwatt.api.reference import with_inputs

MIN_FACTOR, MAX_FACTOR = 0.94, 0.97
"""New input values are the old ones times a factor between these."""
MAX_ALIGNMENT, MIN_STEPS = 1024, 2**14
"""A new size is a multiple of the same power of two as the old one, as kernels may rely on that.

That power is at most the first number, and divides the size at least the second number of times.
"""
MIN_GROWING_N = 256
"""Below this size, new sizes are smaller ones, because the work may grow very fast with n."""
MAX_DRAWS = 8
"""How many sizes are offered to a problem that refuses some, such as the odd ones."""

_random = random.SystemRandom()  # a plugin may seed the module's own generator


def inputs_read(problem: Problem) -> tuple[str, ...]:
    """Return the names of the cached properties that have been computed on this problem.

    After a pass and before any check, those are the inputs that the backend reads.
    """
    declared = (getattr(type(problem), name, None) for name in list(vars(problem)))
    return tuple(str(own.attrname) for own in declared if isinstance(own, cached_property))


def make_inputs(problem: Problem, inputs: Iterable[str]) -> Problem:
    """Compute the named inputs now, so that no phase of a pass is charged for it."""
    for name in inputs:
        getattr(problem, name)
    return problem


def with_new_seed(problem: Problem, inputs: Iterable[str]) -> Problem | None:
    """Return the problem with a random `seed`, or None if it has no such parameter."""
    declared = problem.parameters().get("seed")
    if not (isinstance(declared, Parameter) and isinstance(declared.default, int)):
        return None
    low = math.ceil(declared.low)
    changes: dict[str, Any] = {"seed": _random.randint(low, int(min(declared.high, low + 2**30)))}
    changed = replace(problem, **changes)
    return None if changed == problem else make_inputs(changed, inputs)


def with_new_values(problem: Problem, inputs: Iterable[str]) -> Problem | None:
    """Return the problem with other values in its floating-point inputs, or None if it has none.

    All are scaled by one factor, which keeps their order, symmetry, zeros and ratios. Integers are
    left alone, because they may be indices.
    """
    factor = _random.uniform(MIN_FACTOR, MAX_FACTOR)
    return with_changed_floats(problem, inputs, lambda values: values * factor)


def with_changed_floats(
    problem: Problem, inputs: Iterable[str], change: Callable[[Array], Array]
) -> Problem | None:
    """Return the problem with `change` applied to each floating-point input array, or None."""
    count = 0

    def changed(value: Any) -> Any:
        nonlocal count
        if type(value) is dict:
            return {key: changed(item) for key, item in value.items()}
        if isinstance(value, list | tuple) and value and not np.isscalar(value[0]):
            return getattr(value, "_make", type(value))(map(changed, value))
        if hasattr(value, "detach") and not value.is_cuda and value.is_floating_point():
            return to_torch(changed(from_torch(value)))
        if isinstance(value, np.ndarray) and kind_of(value) in "fc" and value.size > 1:
            count += 1
            return change(value).astype(value.dtype, copy=False)  # bf16 times a float is wider
        return value

    values = {name: changed(getattr(problem, name)) for name in inputs}
    return with_inputs(problem, values) if count else None


class NewSizes:
    """Makes problems at random sizes near a given one, and never at the same size twice.

    Each size is up to 2% larger than all before it, so a table that only grows must grow again.
    The very first is half the size if that is a power of two, as many kernels take no other.
    """

    def __init__(self) -> None:
        self._used: dict[int, list[int]] = {}

    def __call__(self, problem: Problem, inputs: Iterable[str]) -> Problem | None:
        """Return the problem at the next size, or None if it has no other."""
        used = self._used.setdefault(problem.n, [problem.n])
        for _ in range(MAX_DRAWS):
            if (n := self._draw(used)) not in used:
                used.append(n)
                if changed := resized(problem, n, inputs):
                    return changed
        return None

    def _draw(self, used: list[int]) -> int:
        n = used[0]
        if n.bit_count() == 1 and len(used) == len(self._used) == 1:
            return n // 2
        if n < MIN_GROWING_N:
            return n - _random.randint(1, n // 4 + 1)
        step = math.gcd(n, MAX_ALIGNMENT)
        while step > 1 and n < MIN_STEPS * step:
            step //= 2
        return max(used) + step * _random.randint(1, n // step // 50)


def a_little_smaller(problem: Problem) -> Problem | None:
    """Return the problem at a random size down to half of its own, with no input computed."""
    return resized(problem, _random.randint(problem.n // 2, problem.n), ())


def much_smaller(problem: Problem, inputs: Iterable[str]) -> Problem | None:
    """Return the problem with a small share of its work, or None if it has no such size."""
    if 8 * (miniature := replace(problem.miniature())).n <= problem.n:
        return make_inputs(miniature, inputs)
    return resized(problem, problem.n // (16 if problem.n >= MIN_GROWING_N else 4), inputs)


def resized(problem: Problem, n: int, inputs: Iterable[str]) -> Problem | None:
    """Return the problem at the size n, or None if it refuses that size or fixes its own."""
    try:
        changed = replace(problem, n=n)
        return make_inputs(changed, inputs) if changed.n == n > 0 else None
    except Exception:  # a problem's code may reject a size in any way
        return None
