"""The distributions from which the 32-bit input keys can be drawn."""

from collections.abc import Callable

import numpy as np

from kernelwatt.api.problem import Array

DISTINCT = 16
"""How many different keys the `few_distinct` distribution has."""


def _uniform(generator: np.random.Generator, n: int) -> Array:
    return generator.integers(2**32, size=n, dtype=np.uint32)


def _few_distinct(generator: np.random.Generator, n: int) -> Array:
    values = generator.choice(2**32, DISTINCT, replace=False).astype(np.uint32)
    return values[generator.integers(DISTINCT, size=n, dtype=np.uint8)]


def _sorted(generator: np.random.Generator, n: int) -> Array:
    return np.sort(_uniform(generator, n))


def _reversed(generator: np.random.Generator, n: int) -> Array:
    return _sorted(generator, n)[::-1].copy()


def _skewed(generator: np.random.Generator, n: int) -> Array:
    """Return keys whose bits are each set with probability 1/8, which skews every radix digit."""
    keys = _uniform(generator, n)
    for _ in range(2):
        keys &= _uniform(generator, n)
    return keys


DISTRIBUTIONS: dict[str, Callable[[np.random.Generator, int], Array]] = {
    "uniform": _uniform,
    "few_distinct": _few_distinct,
    "sorted": _sorted,
    "reversed": _reversed,
    "skewed": _skewed,
}
