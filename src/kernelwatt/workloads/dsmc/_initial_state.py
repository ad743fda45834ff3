"""The initial particles, which are the same for every backend."""

import math

import numpy as np

from kernelwatt.api.problem import Array
from kernelwatt.workloads.dsmc._chunks import map_chunks
from kernelwatt.workloads.dsmc._layout import ROTATION, V, X


def fill_particles(particles: Array, box: tuple[int, int, int], as_bkw: bool, seed: int) -> None:
    """Fill `particles` with a gas that is spread uniformly over the box, in random order.

    The gas has no net momentum, exactly the starting temperature, and no internal energy. Its
    velocities follow the Bobylev-Krook-Wu (BKW) distribution if `as_bkw`, and otherwise a
    Maxwellian. BKW is an exact solution of the Boltzmann equation, so its relaxation is known.
    """
    n, real = len(particles), particles.dtype.type

    def draw(chunk: Array, first: int) -> Array:
        generator = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=[first]))
        for axis, side in enumerate(box):
            last = np.nextafter(real(side), real(0))
            chunk[:, X + axis] = np.minimum(side * generator.random(len(chunk)), last)
        velocities = generator.standard_normal((3, len(chunk)))
        # At the BKW solution's earliest time, squared speeds are χ² with five degrees of freedom.
        if as_bkw:
            squares = (velocities**2).sum(axis=0)
            velocities *= np.sqrt(1 + generator.chisquare(2, len(chunk)) / squares)
        chunk[:, V:ROTATION], chunk[:, ROTATION:] = velocities.T, 0
        return np.append(velocities.sum(axis=1), (velocities**2).sum())

    sums = np.sum(map_chunks(draw, particles), axis=0)
    mean = sums[:3] / n
    scale = math.sqrt(3 * (n - 1) / (sums[3] - n * mean @ mean)) if n > 1 else 0

    def rescale(chunk: Array, _: int) -> None:
        for axis in range(3):
            chunk[:, V + axis] = (chunk[:, V + axis] - mean[axis]) * scale

    map_chunks(rescale, particles)
