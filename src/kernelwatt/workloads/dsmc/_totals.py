"""Sums over all particles, in f64."""

import math
from typing import Any, NamedTuple

import numpy as np

from kernelwatt.api.problem import Array
from kernelwatt.workloads.dsmc._chunks import by_chunk
from kernelwatt.workloads.dsmc._layout import LEVEL, ROTATION, V


class Totals(NamedTuple):
    momentum: Array
    squares: Array
    """Of the velocities, by axis."""
    fourth_powers: float
    rotation: float
    levels: float

    def energy(self, quantum: float) -> float:
        return float(self.squares.sum() / 2 + self.rotation + quantum * self.levels)


def totals(particles: Array) -> Totals:
    parts = zip(*by_chunk(_of_chunk, particles), strict=True)
    sums: list[Any] = [np.apply_along_axis(math.fsum, 0, part)[()] for part in parts]
    return Totals(*sums)


def _of_chunk(chunk: Array, _: int) -> Totals:
    columns = chunk.T.astype(float, order="C")  # NumPy sums pairwise only along a row
    velocities = columns[V:ROTATION]
    squares = velocities**2
    return Totals(
        velocities.sum(axis=1),
        squares.sum(axis=1),
        (squares.sum(axis=0) ** 2).sum(),
        columns[ROTATION:LEVEL].sum(),
        columns[LEVEL:].sum(),
    )
