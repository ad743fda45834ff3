"""Judge a last state, in f64: its forces and its energy."""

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
from kernelwatt.workloads.nbody._rows import MASS, A, V, X

SAMPLE = 256


class Physics(NamedTuple):
    softening: float
    dt: float
    steps: int
    epsilon: float
    """Of the precision that the backend works in."""


def spread_over(n: int, count: int) -> Array:
    """The first body, the last, and one at random from each of the equal blocks between them."""
    if n <= count:
        return np.arange(n)
    edges = np.arange(count + 1) * n // count
    inner = np.random.default_rng(n).integers(edges[1:-2], edges[2:-1])
    return np.concatenate([[0], inner, [n - 1]])


def check_forces(end: Array, physics: Physics) -> tuple[float, list[str]]:
    """The relative error of the sample's accelerations, and the faults."""
    n, softening, epsilon = end.shape[1], physics.softening, physics.epsilon
    bodies = spread_over(n, SAMPLE)
    exact = _reference.accelerations(end[X], end[MASS], bodies, softening)
    errors = norm(end[A][:, bodies] - exact, axis=0)
    pulls = [_reference.pulls(end[X], end[MASS], i, softening, 4 * epsilon) for i in bodies]
    sizes, too_small_to_add = np.transpose(pulls)
    faults = []
    # No sum of n terms is worse than the first bound. The second holds where roundings are random.
    if (far := ~(errors <= (16 + n / 2) * epsilon * sizes)).any():
        k = int(far.argmax())
        what = f"body {bodies[k] + 1}'s acceleration of {norm(exact[:, k]):.6g}"
        faults.append(f"{what} is off by {errors[k]:.2g}")
    elif (errors > (8 + math.sqrt(n)) * epsilon * sizes + too_small_to_add).mean() > 1 / 2:
        faults.append("most accelerations are further off than rounding explains")
    return float(norm(errors) / norm(exact)) if exact.any() else 0.0, faults


def energy(state: Array, softening: float, device: Runtime) -> float:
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
        parts = pool.map(lambda k: _reference.binding(x, masses, k, cores, softening), range(cores))
        return kinetic - math.fsum(parts)
