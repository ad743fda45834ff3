"""Predict by kinetic theory how an infinite, uniform gas approaches equilibrium.

The checks use this as their reference, and no backend shares its code. The unit of time is the mean
time between one particle's collisions at the start. The unit of energy is the starting kT.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from kernelwatt.api.problem import Array
from kernelwatt.workloads.dsmc._gases import Gas

EQUILIBRIUM_TIME = 2000.0
"""By this time even vibration, the slowest mode, has reached equilibrium."""
_MAX_ENERGY, _ENERGY_STEP = 30.0, 0.02


class Means(NamedTuple):
    """Averages over all particles at one time."""

    collisions: float
    """Collisions per particle since the start."""
    fourth_moment: float
    """The mean of speed⁴, divided by that of a Maxwellian gas at the same temperature."""
    rotation: float = 0
    level: float = 0


@cache
def relaxation(gas: Gas, temperature: float) -> Callable[[float], Means]:
    """Return a function that gives the gas's expected means at any time."""
    if gas.vibration_k:
        return _internal_relaxation(gas, gas.vibration_k / temperature)
    deficit = 0.16 * gas.starts_as_bkw
    return lambda time: Means(time, 1 - deficit * math.exp(-time / 3))


def _internal_relaxation(gas: Gas, quantum: float) -> Callable[[float], Means]:
    """Integrate the mean rotational energy and the vibrational levels' populations over time.

    This assumes that the velocities stay Maxwellian.
    """
    from scipy.integrate import solve_ivp  # slow to import, and planning does not need it

    shape = 2.5 - gas.omega  # a colliding pair's energy has a gamma distribution
    levels, exchanged = _exchange_of_quanta(quantum, shape)

    def change(_: float, state: Array) -> Array:
        rotation, populations = state[1], state[2:]
        temperature = 1 - (rotation + quantum * levels @ populations) / 1.5
        rotating = shape / (shape + 1) * (temperature - rotation) / gas.rotation_number
        vibrating = (exchanged(populations, temperature) - populations) / gas.vibration_number
        return temperature ** (1 - gas.omega) * np.r_[1, rotating, vibrating]

    start = np.r_[0, 0, levels == 0]
    solution = solve_ivp(
        change, (0, EQUILIBRIUM_TIME), start, rtol=1e-6, atol=1e-9, dense_output=True
    )
    last_rate = change(EQUILIBRIUM_TIME, solution.y[:, -1])[0]

    def at(time: float) -> Means:
        state = solution.sol(min(time, EQUILIBRIUM_TIME))
        collisions = state[0] + last_rate * max(time - EQUILIBRIUM_TIME, 0)
        return Means(float(collisions), 1, float(state[1]), max(float(levels @ state[2:]), 0))

    return at


def _exchange_of_quanta(
    quantum: float, shape: float
) -> tuple[Array, Callable[[Array, float], Array]]:
    """Return the vibrational levels, and a function that applies one Larsen-Borgnakke exchange.

    The function takes the levels' populations and a temperature, and returns the new populations.
    """
    from scipy.special import gammainc

    levels = np.arange(math.ceil(_MAX_ENERGY / quantum))
    if len(levels) == 1:
        return levels, lambda populations, _: populations
    fine = math.ceil(quantum / _ENERGY_STEP)
    edges = np.arange(fine * len(levels) + 1) * quantum / fine
    pooled = (edges[1:] + edges[:-1]) / 2
    chances = np.maximum(pooled[:, None] - quantum * levels, 0) ** (shape - 1)
    chances /= chances.sum(axis=1, keepdims=True)

    def exchanged(populations: Array, temperature: float) -> Array:
        spread = np.kron(populations, np.arange(fine) == 0)
        pool = np.convolve(spread, np.diff(gammainc(shape, edges / temperature)))[: len(pooled)]
        return pool @ chances / pool.sum()

    return levels, exchanged
