"""Sums over all particles, computed accurately in f64, for the conservation checks."""

import math
from typing import Any, NamedTuple

import numpy as np

from kernelwatt.api.problem import Array
from kernelwatt.workloads.dsmc._chunks import map_chunks
from kernelwatt.workloads.dsmc._layout import LEVEL, ROTATION, V


class Totals(NamedTuple):
    """Sums over a set of particles."""

    momentum: Array
    squares: Array
    """The sum of the squared velocities along each axis."""
    fourth_powers: float
    rotation: float
    levels: float

    def energy(self, quantum: float) -> float:
        """Return the total energy, where `quantum` is the energy of one vibrational level."""
        return float(self.squares.sum() / 2 + self.rotation + quantum * self.levels)


def totals(particles: Array) -> Totals:
    """Return the sums over all rows of `particles`."""
    parts = zip(*map_chunks(_of_chunk, particles), strict=True)
    sums: list[Any] = [np.apply_along_axis(math.fsum, 0, part)[()] for part in parts]
    return Totals(*sums)


def _of_chunk(chunk: Array, _: int) -> Totals:
    columns = chunk.T.astype(float, order="C")  # NumPy's pairwise sum needs contiguous rows
    velocities = columns[V:ROTATION]
    squares = velocities**2
    return Totals(
        velocities.sum(axis=1),
        squares.sum(axis=1),
        (squares.sum(axis=0) ** 2).sum(),
        columns[ROTATION:LEVEL].sum(),
        columns[LEVEL:].sum(),
    )
