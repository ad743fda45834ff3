"""A grid at a bit a cell: column x is bit x % 64 of its row's word x // 64, and the rest are 0."""

import numpy as np

from kernelwatt.api.problem import Array

WORD = np.dtype("<u8")


def words_for(width: int) -> int:
    return -(-width // 64)


def last_word_mask(width: int) -> np.uint64:
    return np.uint64(2 ** ((width - 1) % 64 + 1) - 1)


def pack(cells: Array) -> Array:
    height, width = cells.shape
    packed = np.zeros((height, words_for(width)), WORD)
    packed.view(np.uint8)[:, : -(-width // 8)] = np.packbits(cells, axis=1, bitorder="little")
    return packed


def unpack(packed: Array, width: int) -> Array:
    return np.unpackbits(packed.view(np.uint8), axis=1, count=width, bitorder="little")


def population(packed: Array) -> int:
    return int(np.bitwise_count(packed).sum(dtype=np.int64))
