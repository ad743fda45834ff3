"""The CPU's inner loop: what many sources do to one body, in vector instructions."""

from typing import Any

import numba
import numpy as np

from kernelwatt.api.problem import Array


@numba.njit(fastmath={"reassoc", "contract", "nsz"}, error_model="numpy")
def pull(state: Array, i: int, sources: Array, first: int, end: int, softening2: Any) -> None:
    """Add to body i's acceleration."""
    x, y, z = state[0, i], state[1, i], state[2, i]
    ax = ay = az = state.dtype.type(0)
    for j in range(np.uint64(first), np.uint64(end)):  # a signed index would be tested each time
        dx, dy, dz = sources[0, j] - x, sources[1, j] - y, sources[2, j] - z
        square = dx * dx + dy * dy + dz * dz + softening2
        weight = sources[3, j] / (square * np.sqrt(square))
        ax, ay, az = ax + weight * dx, ay + weight * dy, az + weight * dz
    state[7, i] += ax
    state[8, i] += ay
    state[9, i] += az


@numba.njit
def pull_by_peers(state: Array, i: int, softening2: Any) -> None:
    """Set body i's acceleration to that from the other bodies of its own state."""
    state[7, i] = state[8, i] = state[9, i] = 0
    pull(state, i, state, 0, i, softening2)
    pull(state, i, state, i + 1, state.shape[1], softening2)
