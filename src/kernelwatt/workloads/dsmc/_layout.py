"""The data that a DSMC backend receives and returns.

Lengths are in cell widths, energies in kT and velocities in √(kT/m), where T is the starting
temperature.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from kernelwatt.api.problem import Array

X, V, ROTATION, LEVEL = 0, 3, 6, 7
"""The columns of a particle: position (3), velocity (3), rotational energy and vibrational level.

An atom has only the columns before `ROTATION`.
"""

COLLISIONS, FOURTH_POWERS, ROTATION_GAINED, LEVELS_GAINED, SEPARATION = range(5)
TALLIES = 5
"""The number of tallies, which are the sums that each time step takes over its collisions.

The line above names their columns. They are the number of collisions; the changes in the sum of
speed⁴, in rotational energy and in vibrational levels; and, in the last step only, the squared
distances between the two particles of each collision.
"""

MAX_PARTICLES = 2**30
"""Particles and cells have 32-bit indices, and a box may have more cells than particles."""
STEP_DISTANCE = 1 / 6
"""The distance that a particle of unit velocity travels in one step."""
MAX_PAIR_ENERGY = 20.0
"""The relative energy at which a candidate pair is certain to collide.

Candidates are the random pairs in a cell that are tested for a collision. One with less energy
collides with a lower probability. One pair in 1e8 has more energy than this.
"""


class Model(NamedTuple):
    """The kernels' parameters, which match `Model` in _physics.cuh.

    The first field is an f64, and the others are in the run's precision.
    """

    candidates_per_pair: float
    """How many times per step each pair in a cell is a candidate for collision, on average."""
    box_x: Any
    box_y: Any
    box_z: Any
    hardness: Any
    """1 − `Gas.omega`. A candidate's probability of colliding grows as its energy to this power."""
    rotates: Any
    """The probability that a collision exchanges energy with one partner's rotation."""
    exchanges: Any
    """The probability that a collision exchanges energy with either rotation or vibration."""
    quantum: Any
    """The energy of one vibrational level."""


class Result(NamedTuple):
    """What a backend's `download` returns."""

    tallies: Array
    """One row of TALLIES sums per step, in f64."""
    particles: Array
    """The final particles. They stay on the device, because only the check needs them."""
    fetch: Callable[[Array], Array] = np.asarray
    """A function that copies `particles` to the host, with one row per particle in any order."""
