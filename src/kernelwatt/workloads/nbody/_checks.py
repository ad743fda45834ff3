"""Check the accelerations of a final state, and compute its energy, all in f64."""

import math
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.linalg import norm

from kernelwatt.api.problem import Array
from kernelwatt.api.runtime import Grid, Runtime
from kernelwatt.runtimes.host import cpu
from kernelwatt.workloads.nbody import _reference
from kernelwatt.workloads.nbody._layout import MASS, A, V, X

SAMPLE = 256
"""The number of bodies whose accelerations are checked."""


class Physics(NamedTuple):
    """The parameters that the checks need."""

    softening: float
    dt: float
    steps: int
    epsilon: float
    """The machine epsilon of the backend's precision."""


def sample_indices(n: int, count: int) -> Array:
    """Return the indices of up to `count` of n bodies, spread evenly over the array.

    They are the first, the last, and a random one from each equal block between those.
    """
    if n <= count:
        return np.arange(n)
    edges = np.arange(count + 1) * n // count
    inner = np.random.default_rng(n).integers(edges[1:-2], edges[2:-1])
    return np.concatenate([[0], inner, [n - 1]])


def check_forces(end: Array, physics: Physics) -> tuple[float, list[str]]:
    """Return the relative error of a sample of the accelerations, and any faults."""
    n, softening, epsilon = end.shape[1], physics.softening, physics.epsilon
    bodies = sample_indices(n, SAMPLE)
    exact = _reference.accelerations(end[X], end[MASS], bodies, softening)
    errors = norm(end[A][:, bodies] - exact, axis=0)
    term_magnitudes = [
        _reference.term_magnitudes(end[X], end[MASS], i, softening, 4 * epsilon) for i in bodies
    ]
    sizes, too_small_to_add = np.transpose(term_magnitudes)
    faults = []
    # The first bound is the worst case for any sum of n terms, so every body must meet it. The
    # second assumes random rounding errors, so only half of the bodies must.
    if (far := ~(errors <= (16 + n / 2) * epsilon * sizes)).any():
        k = int(far.argmax())
        what = f"body {bodies[k] + 1}'s acceleration of {norm(exact[:, k]):.6g}"
        faults.append(f"{what} is off by {errors[k]:.2g}")
    elif (errors > (8 + math.sqrt(n)) * epsilon * sizes + too_small_to_add).mean() > 1 / 2:
        faults.append("most accelerations are further off than rounding explains")
    return float(norm(errors) / norm(exact)) if exact.any() else 0.0, faults


def energy(state: Array, softening: float, device: Runtime) -> float:
    """Return a state's kinetic plus potential energy, computed on a CUDA GPU if `device` is one."""
    x, masses = state[X], state[MASS]
    kinetic = float((masses * (state[V] ** 2).sum(axis=0)).sum()) / 2
    if kernel := device.kernel(Path(__file__).with_name("_binding.cu"), "binding"):
        n, energies = len(masses), device.view(np.empty_like(masses))
        blocks, threads = Grid.covering(n)
        arguments = device.view(x), device.view(masses), np.int64(n), softening, energies
        kernel((blocks,), (threads,), arguments)
        return kinetic - float(device.fetch(energies).sum())
    cores = cpu.usable_cores()
    with ThreadPoolExecutor(cores) as pool:
        parts = pool.map(
            lambda k: _reference.binding_energy(x, masses, k, cores, softening), range(cores)
        )
        return kinetic - math.fsum(parts)
