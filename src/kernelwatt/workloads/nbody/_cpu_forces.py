"""The CPU backends' vectorised inner loop, which sums the attraction of many bodies on one.

The attracting bodies are called sources.
"""

from typing import Any

import numba
import numpy as np

from kernelwatt.api.problem import Array


@numba.njit(fastmath={"reassoc", "contract", "nsz"}, error_model="numpy")
def add_acceleration(
    state: Array, i: int, sources: Array, first: int, end: int, softening2: Any
) -> None:
    """Add the attraction of the sources from `first` up to `end` to body i's acceleration."""
    x, y, z = state[0, i], state[1, i], state[2, i]
    ax = ay = az = state.dtype.type(0)
    # The index is unsigned so that Numba omits its check for negative ones.
    for j in range(np.uint64(first), np.uint64(end)):
        dx, dy, dz = sources[0, j] - x, sources[1, j] - y, sources[2, j] - z
        square = dx * dx + dy * dy + dz * dz + softening2
        weight = sources[3, j] / (square * np.sqrt(square))
        ax, ay, az = ax + weight * dx, ay + weight * dy, az + weight * dz
    state[7, i] += ax
    state[8, i] += ay
    state[9, i] += az


@numba.njit
def set_acceleration(state: Array, i: int, softening2: Any) -> None:
    """Set body i's acceleration to the attraction of all the other bodies in `state`."""
    state[7, i] = state[8, i] = state[9, i] = 0
    add_acceleration(state, i, state, 0, i, softening2)
    add_acceleration(state, i, state, i + 1, state.shape[1], softening2)
