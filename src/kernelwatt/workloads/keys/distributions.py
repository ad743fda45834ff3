"""The ways in which 32-bit keys can be spread."""

from collections.abc import Callable

import numpy as np

from kernelwatt.api.problem import Array

DISTINCT = 16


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
    """Each bit is set in one key of eight, so every digit is skewed, whichever a sort takes."""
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
