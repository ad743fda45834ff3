"""What a backend is given, and what it gives back.

Lengths are in cells, energies in kT and velocities in √(kT/m), at the starting temperature.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from kernelwatt.api.problem import Array

X, V, ROTATION, LEVEL = 0, 3, 6, 7
"""A particle's columns. An atom's end before `ROTATION`. `LEVEL` counts vibrational quanta."""

COLLISIONS, FOURTH_POWERS, ROTATION_GAINED, LEVELS_GAINED, SEPARATION = range(5)
TALLIES = 5
"""What a step adds up over its collisions: their count, what they add to Σv⁴ and to the internal
columns, and, in the last step alone, the squared distances between partners."""

MOST_PARTICLES = 2**30
"""Particles and cells are indexed in 32 bits, and a box may have more cells than particles."""
FLIGHT = 1 / 6
"""How far a unit of velocity goes in a step."""
TOP_ENERGY = 20.0
"""A pair with this much always collides. One pair in 1e8 has more."""


class Model(NamedTuple):
    """The parameters, as in _physics.cuh. All but the first are in the problem's precision."""

    candidates_a_pair: float
    """How often in a step each pair in a cell is tried."""
    box_x: Any
    box_y: Any
    box_z: Any
    hardness: Any
    """1 − ω: a pair's chance to collide goes as its energy to this power."""
    rotates: Any
    """The chance that a collision involves one partner's rotation."""
    exchanges: Any
    """The chance that it involves either that, or one partner's vibration."""
    quantum: Any


class Run(NamedTuple):
    tallies: Array
    """A row for each step, in f64."""
    particles: Array
    """They stay on the device, as only the check needs them."""
    fetch: Callable[[Array], Array] = np.asarray
    """Gives the host a row for each of `particles`, in any order."""
