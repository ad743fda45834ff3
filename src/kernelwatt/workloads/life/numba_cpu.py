"""Numba on every core: 64 cells a word, whose neighbours are counted by bitwise adders."""

from typing import Any

import numba
import numpy as np
from numpy import uint64

from kernelwatt.api.problem import Array, Demand
from kernelwatt.workloads.life._bits import last_word_mask
from kernelwatt.workloads.life._grids import Grids

ONE, TOP = uint64(1), uint64(63)
WORDS_A_THREAD = 2048
"""Waking a thread for fewer would cost more than it saves."""


@numba.njit(inline="always")
def add(a: Any, b: Any, c: Any) -> tuple[Any, Any]:
    """The ones and the twos of 64 sums."""
    return a ^ b ^ c, (a & b) | (c & (a ^ b))


@numba.njit(inline="always")
def pick(where: Any, unset: Any, set_: Any) -> Any:
    return unset ^ (where & (unset ^ set_))


@numba.njit
def sum_across(row: Array, width: int, ones: Array, twos: Array) -> None:
    """Add each cell to its left and right neighbours."""
    last, end = len(row) - 1, uint64((width - 1) % 64)
    lefts, rights, inner_ones, inner_twos = row[:-2], row[2:], ones[1:], twos[1:]
    for k, word in enumerate(row[1:-1]):
        left, right = word << ONE | lefts[k] >> TOP, word >> ONE | rights[k] << TOP
        inner_ones[k], inner_twos[k] = add(left, word, right)
    for k in (0, last):  # here the row wraps round
        before = row[k - 1] >> TOP if k > 0 else row[last] >> end
        after = row[k + 1] << TOP if k < last else (row[0] & ONE) << end
        ones[k], twos[k] = add(row[k] << ONE | before, row[k], row[k] >> ONE | after)


@numba.njit
def decide(ones: Array, twos: Array, row: Array, out: Array, fate: Any) -> None:
    """`ones` and `twos` are three rows' sums across, so a block's sum counts its own cell too."""
    for k in range(len(row)):
        one, carry = add(ones[0, k], ones[1, k], ones[2, k])
        pair, quad = add(twos[0, k], twos[1, k], twos[2, k])
        two, four, eight = carry ^ pair, quad ^ (carry & pair), quad & carry & pair
        alive = row[k]
        low = pick(two, either(fate, 0, alive, one), either(fate, 2, alive, one))
        high = pick(two, either(fate, 4, alive, one), either(fate, 6, alive, one))
        out[k] = pick(eight, pick(four, low, high), either(fate, 8, alive, one))


@numba.njit(inline="always")
def either(fates: Any, even: int, alive: Any, one: Any) -> Any:
    """The next states where a block's sum is `even`, or one more."""
    return pick(
        one,
        pick(alive, spread(fates, even), spread(fates, 8 + even)),
        pick(alive, spread(fates, even + 1), spread(fates, 9 + even)),
    )


@numba.njit(inline="always")
def spread(fates: int, bit: int) -> Any:
    return uint64(-(fates >> bit & 1))


@numba.njit(cache=True)
def band(
    before: Array, after: Array, rows: Any, width: int, mask: Any, fates: int, sums: Array
) -> None:
    height, (top, bottom), ones, twos = len(before), rows, sums[0], sums[1]
    for y in range(top - 1, bottom + 1):
        sum_across(before[y % height], width, ones[y % 3], twos[y % 3])
        if y > top:
            decide(ones, twos, before[y - 1], after[y - 1], fates)
            after[y - 1, -1] &= mask


@numba.njit(parallel=True, cache=True)
def bands(before: Array, after: Array, width: int, mask: Any, fates: int, sums: Array) -> None:
    height, count = len(before), len(sums)
    for k in numba.prange(count):
        rows = height * np.int64(k) // count, height * np.int64(k + 1) // count
        band(before, after, rows, width, mask, fates, sums[k])


class NumbaCpu(Grids):
    note = "A bit a cell, in bitwise adders over vectors of words, on every core of a large grid."

    def footprint(self) -> int:
        return 3 * self.problem.output_bytes

    def demand(self) -> Demand:
        traffic = self.problem.output_bytes * self.problem.steps
        return Demand(traffic, traffic)

    def allocate(self) -> None:
        self.start = self.problem.start_bits
        self.cells, self.spare = np.empty_like(self.start), np.empty_like(self.start)
        height, words = self.start.shape
        worthwhile = max(self.start.size // WORDS_A_THREAD, 1)
        self.cpu_threads = min(numba.get_num_threads(), height, worthwhile)
        self.sums = np.empty((self.cpu_threads, 2, 3, words + 8), uint64)  # on lines of their own

    def run(self) -> None:
        life = self.problem
        constants = life.width, last_word_mask(life.width), life.fates
        for before, after in self.turns():
            if self.cpu_threads == 1:
                band(before, after, (0, life.height), *constants, self.sums[0])
            else:
                bands(before, after, *constants, self.sums)
