"""Particle motion and collisions, for Numba on the CPU or the GPU.

Pairs are selected by the no-time-counter method, and internal energy is exchanged by the
Larsen-Borgnakke model.
"""

import math
from typing import Any

from numba.extending import register_jitable
from numpy import float32

from kernelwatt.api.problem import Array
from kernelwatt.workloads.dsmc._layout import (
    COLLISIONS,
    FOURTH_POWERS,
    LEVEL,
    LEVELS_GAINED,
    MAX_PAIR_ENERGY,
    ROTATION,
    ROTATION_GAINED,
    SEPARATION,
    STEP_DISTANCE,
    Model,
    V,
    X,
)
from kernelwatt.workloads.generators.xoshiro import random_below, uniform

# These constants are f32, because Numba would promote f32 arithmetic with a Python float to f64.
ZERO, HALF, ONE, TWO = float32(0), float32(0.5), float32(1), float32(2)


@register_jitable
def _fly(particles: Array, i: int, axis: int, side: Any) -> int:
    x = particles[i, X + axis] + particles[i, V + axis] * type(side)(STEP_DISTANCE)
    while x < 0:
        x += side
    while x >= side:  # x + side above may have rounded up to side
        x -= side
    particles[i, X + axis] = x
    return int(x)


@register_jitable
def move(particles: Array, i: int, model: Model) -> Any:
    """Move particle i by one step through the periodic box, and return its new cell."""
    row = _fly(particles, i, 2, model.box_z) * int(model.box_y) + _fly(particles, i, 1, model.box_y)
    return row * int(model.box_x) + _fly(particles, i, 0, model.box_x)


@register_jitable
def collide_cell(
    particles: Array, members: Array, model: Model, state: Array, tally: Array, is_last: bool
) -> None:
    """Perform one step's collisions among `members`, which are the particles of one cell."""
    count = len(members)
    candidates = count * (count - 1) // 2 * model.candidates_per_pair
    for _ in range(int(candidates + 1 - uniform(state, candidates))):
        first, second = random_below(state, count), random_below(state, count - 1)
        i, j = members[first], members[second + (second >= first)]
        energy = _squared_difference(particles, i, j, V) * HALF * HALF
        if uniform(state, energy) <= (energy * type(energy)(1 / MAX_PAIR_ENERGY)) ** model.hardness:
            tally[COLLISIONS] += 1
            if is_last:
                tally[SEPARATION] += _squared_difference(particles, i, j, X)
            if model.exchanges:
                energy = _exchange(particles, i, energy, model, state, tally)
            _scatter(particles, i, j, energy, state, tally)


@register_jitable
def _squared_difference(particles: Array, i: int, j: int, column: int) -> Any:
    total = ZERO
    for axis in range(column, column + 3):
        total += (particles[i, axis] - particles[j, axis]) ** 2
    return total


@register_jitable
def _exchange(
    particles: Array, i: int, energy: Any, model: Model, state: Array, tally: Array
) -> Any:
    """Share the pair's energy with the rotation or the vibration of particle `i`, or with neither.

    The choice is random. Returns the energy that is left for the pair's relative motion.
    """
    kind, power = uniform(state, energy), model.hardness + HALF
    if kind <= model.rotates:
        pool = energy + particles[i, ROTATION]
        while True:
            left = uniform(state, energy)
            if uniform(state, energy) <= left**power:
                break
        energy = left * pool
        tally[ROTATION_GAINED] += pool - energy - particles[i, ROTATION]
        particles[i, ROTATION] = pool - energy
    elif kind <= model.exchanges:
        pool = energy + particles[i, LEVEL] * model.quantum
        while True:
            level = type(pool)(random_below(state, int(pool / model.quantum) + 1))
            energy = max(pool - level * model.quantum, ZERO)
            if uniform(state, energy) <= (energy / pool) ** power:
                break
        tally[LEVELS_GAINED] += level - particles[i, LEVEL]
        particles[i, LEVEL] = level
    return energy


@register_jitable
def _fourth_power(particles: Array, i: int) -> Any:
    return (particles[i, V] ** 2 + particles[i, V + 1] ** 2 + particles[i, V + 2] ** 2) ** 2


@register_jitable
def _scatter(particles: Array, i: int, j: int, energy: Any, state: Array, tally: Array) -> None:
    """Scatter the pair isotropically in its centre-of-mass frame."""
    before = _fourth_power(particles, i) + _fourth_power(particles, j)
    speed, cosine = math.sqrt(energy), TWO * uniform(state, energy) - ONE
    across = speed * math.sqrt((ONE - cosine) * (ONE + cosine))
    azimuth = type(energy)(math.tau) * uniform(state, energy)
    apart = speed * cosine, across * math.cos(azimuth), across * math.sin(azimuth)
    for axis in range(3):
        centre = HALF * (particles[i, V + axis] + particles[j, V + axis])
        particles[i, V + axis], particles[j, V + axis] = centre + apart[axis], centre - apart[axis]
    tally[FOURTH_POWERS] += _fourth_power(particles, i) + _fourth_power(particles, j) - before
