"""The particles that every backend starts from."""

import math

import numpy as np

from kernelwatt.api.problem import Array
from kernelwatt.workloads.dsmc._chunks import by_chunk
from kernelwatt.workloads.dsmc._layout import ROTATION, V, X


def fill(particles: Array, box: tuple[int, int, int], as_bkw: bool, seed: int) -> None:
    """Anywhere and in no order, with no momentum, the exact temperature and no internal energy."""
    n, real = len(particles), particles.dtype.type

    def draw(chunk: Array, first: int) -> Array:
        generator = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=[first]))
        for axis, side in enumerate(box):
            last = np.nextafter(real(side), real(0))
            chunk[:, X + axis] = np.minimum(side * generator.random(len(chunk)), last)
        velocities = generator.standard_normal((3, len(chunk)))
        if as_bkw:  # at its earliest, its squared speeds are χ² with five degrees of freedom
            squares = (velocities**2).sum(axis=0)
            velocities *= np.sqrt(1 + generator.chisquare(2, len(chunk)) / squares)
        chunk[:, V:ROTATION], chunk[:, ROTATION:] = velocities.T, 0
        return np.append(velocities.sum(axis=1), (velocities**2).sum())

    sums = np.sum(by_chunk(draw, particles), axis=0)
    mean = sums[:3] / n
    scale = math.sqrt(3 * (n - 1) / (sums[3] - n * mean @ mean)) if n > 1 else 0

    def settle(chunk: Array, _: int) -> None:
        for axis in range(3):
            chunk[:, V + axis] = (chunk[:, V + axis] - mean[axis]) * scale

    by_chunk(settle, particles)
