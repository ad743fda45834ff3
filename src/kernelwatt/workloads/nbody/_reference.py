"""The check's reference for gravity, in f64. It shares no code with any backend."""

from typing import Any

import numba
import numpy as np

from kernelwatt.api.problem import Array

compiled = numba.njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc"})


@compiled
def accelerations(x: Array, masses: Array, bodies: Array, softening: float) -> Array:
    """Return the accelerations of the bodies with the indices `bodies`, with shape (3, bodies)."""
    found = np.empty((3, len(bodies)))
    for k, i in enumerate(bodies):
        ax = ay = az = 0.0
        for j in range(len(masses)):
            dx, dy, dz = x[0, j] - x[0, i], x[1, j] - x[1, i], x[2, j] - x[2, i]
            square = dx * dx + dy * dy + dz * dz + softening**2
            weight = masses[j] / (square * np.sqrt(square))
            weight = 0.0 if j == i else weight
            ax, ay, az = ax + weight * dx, ay + weight * dy, az + weight * dz
        found[0, k], found[1, k], found[2, k] = ax, ay, az
    return found


@compiled
def term_magnitudes(
    x: Array, masses: Array, i: int, softening: float, share: float
) -> tuple[Any, Any]:
    """Return the sum of the magnitudes of body i's acceleration terms, and that of the small ones.

    A term is small if it is below `share` of the whole sum, so that rounding may lose it entirely.
    """
    sizes = np.empty(len(masses))
    for j in range(len(masses)):
        square = (x[0, j] - x[0, i]) ** 2 + (x[1, j] - x[1, i]) ** 2 + (x[2, j] - x[2, i]) ** 2
        softened = square + softening**2
        sizes[j] = masses[j] * np.sqrt(square / softened) / softened
    sizes[i] = 0
    total, small = sizes.sum(), 0.0
    for size in sizes:
        small += size if size < share * total else 0.0
    return total, small


@compiled
def binding_energy(x: Array, masses: Array, first: int, stride: int, softening: float) -> float:
    """Return minus the potential energy between every `stride`th body and the bodies before it."""
    total = 0.0
    for i in range(first, len(masses), stride):
        depth = 0.0
        for j in range(i):
            square = (x[0, j] - x[0, i]) ** 2 + (x[1, j] - x[1, i]) ** 2 + (x[2, j] - x[2, i]) ** 2
            depth += masses[j] / np.sqrt(square + softening**2)
        total += masses[i] * depth
    return total


@compiled
def integrate(
    paths: Array, masses: Array, bodies: Array, softening: float, dt: float, steps: int, noise: Any
) -> Array:
    """Integrate `bodies`, and return their final positions and velocities.

    All other bodies follow `paths`, which holds the coefficients of cubics in the elapsed fraction
    of the run, lowest power first. The first two coefficients are the initial position, and the
    initial velocity × the run's duration. `noise` is a seed, followed by the relative sizes of the
    random errors that each step adds to the state and to the accelerations.
    """
    seed, rounding, force_rounding = noise
    np.random.seed(seed)
    x = paths[0].copy()
    own = np.empty((2, 3, len(bodies)))
    a = accelerations(x, masses, bodies, softening)
    for axis in range(3):
        for k, i in enumerate(bodies):
            own[0, axis, k], own[1, axis, k] = x[axis, i], paths[1, axis, i] / (dt * steps)
    for step in range(1, steps + 1):
        t = step / steps
        for axis in range(3):
            p0, p1, p2, p3 = paths[0, axis], paths[1, axis], paths[2, axis], paths[3, axis]
            for j in range(len(masses)):
                x[axis, j] = p0[j] + t * (p1[j] + t * (p2[j] + t * p3[j]))
            for k, i in enumerate(bodies):
                own[1, axis, k] += dt / 2 * perturb(a[axis, k], force_rounding)
                own[0, axis, k] = perturb(own[0, axis, k] + dt * own[1, axis, k], rounding)
                x[axis, i] = own[0, axis, k]
        a = accelerations(x, masses, bodies, softening)
        for axis in range(3):
            for k in range(len(bodies)):
                kick = dt / 2 * perturb(a[axis, k], force_rounding)
                own[1, axis, k] = perturb(own[1, axis, k] + kick, rounding)
    return own


@compiled
def perturb(value: float, share: float) -> float:
    """Return `value` with a random relative error of at most `share`."""
    return value + value * share * np.random.uniform(-1, 1)
