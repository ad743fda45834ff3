"""Philox for the CPU, a tile of counters at a time, in a loop that LLVM vectorises."""

import numba

from kernelwatt.api.problem import Array
from kernelwatt.workloads.generators import bits

TILE = 1024
"""Numbers in a tile."""

philox = numba.njit(bits.philox, inline="always")
unit_f32 = numba.njit(bits.unit_f32)
unit_f64 = numba.njit(bits.unit_f64)


@numba.njit
def fill_tile(tile: Array, index: int, stream: int, seed: int) -> None:
    """Write tile `index` of a stream. Each of Philox's words fills its own part of the tile."""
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
