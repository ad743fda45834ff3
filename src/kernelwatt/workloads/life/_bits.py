"""Bit-packed grids, with one bit per cell.

Column x is bit x % 64 of word x // 64 of its row. The unused bits of a row's last word are 0.
"""

import numpy as np

from kernelwatt.api.problem import Array

WORD = np.dtype("<u8")


def words_for(width: int) -> int:
    """Return the number of 64-bit words in a row of `width` cells."""
    return -(-width // 64)


def last_word_mask(width: int) -> np.uint64:
    """Return a mask of the bits in a row's last word that hold cells."""
    return np.uint64(2 ** ((width - 1) % 64 + 1) - 1)


def pack(cells: Array) -> Array:
    """Convert a grid of one byte per cell to a bit-packed grid."""
    height, width = cells.shape
    packed = np.zeros((height, words_for(width)), WORD)
    packed.view(np.uint8)[:, : -(-width // 8)] = np.packbits(cells, axis=1, bitorder="little")
    return packed


def unpack(packed: Array, width: int) -> Array:
    """Convert a bit-packed grid to one byte per cell."""
    return np.unpackbits(packed.view(np.uint8), axis=1, count=width, bitorder="little")


def population(packed: Array) -> int:
    """Return the number of live cells in a bit-packed grid."""
    return int(np.bitwise_count(packed).sum(dtype=np.int64))
