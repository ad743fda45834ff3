"""The Philox generator for the CPU.

It fills one tile (a small array of fixed size) at a time, in a loop that LLVM vectorises.
"""

import numba

from kernelwatt.api.problem import Array
from kernelwatt.workloads.generators import bits

TILE = 1024
"""How many random numbers a tile holds."""

philox = numba.njit(bits.philox, inline="always")
unit_f32 = numba.njit(bits.unit_f32)
unit_f64 = numba.njit(bits.unit_f64)


@numba.njit
def fill_tile(tile: Array, index: int, stream: int, seed: int) -> None:
    """Fill `tile` with tile number `index` of a stream of uniform numbers in [0, 1).

    Each of Philox's output words goes to its own section of the tile, so that the vector stores are
    contiguous.
    """
    if tile.itemsize == 4:
        lanes = TILE // 4
        for lane in range(lanes):
            a, b, c, d = philox(index * lanes + lane, stream, seed)
            tile[lane] = unit_f32(a)
            tile[lane + lanes] = unit_f32(b)
            tile[lane + 2 * lanes] = unit_f32(c)
            tile[lane + 3 * lanes] = unit_f32(d)
    else:
        lanes = TILE // 2
        for lane in range(lanes):
            a, b, c, d = philox(index * lanes + lane, stream, seed)
            tile[lane] = unit_f64(a, b)
            tile[lane + lanes] = unit_f64(c, d)
