"""Numba on every CPU core: 64 cells per word, with neighbours counted by bitwise adders."""

from typing import Any

import numba
import numpy as np
from numpy import uint64

from kernelwatt.api.problem import Array, Demand
from kernelwatt.workloads.life._backend import LifeBackend
from kernelwatt.workloads.life._bits import last_word_mask

ONE, TOP = uint64(1), uint64(63)
MIN_WORDS_PER_THREAD = 2048
"""Waking a thread for fewer words than this would cost more than it saves."""


@numba.njit(inline="always")
def full_adder(a: Any, b: Any, c: Any) -> tuple[Any, Any]:
    """Add three bits in each of 64 positions, and return the sum bits and the carry bits."""
    return a ^ b ^ c, (a & b) | (c & (a ^ b))


@numba.njit(inline="always")
def select(where: Any, unset: Any, set_: Any) -> Any:
    """Take each bit from `set_` if that bit of `where` is 1, and otherwise from `unset`."""
    return unset ^ (where & (unset ^ set_))


@numba.njit
def horizontal_sums(row: Array, width: int, ones: Array, twos: Array) -> None:
    """Add each cell to its left and right neighbours. The two-bit sums go to `ones` and `twos`."""
    last, end = len(row) - 1, uint64((width - 1) % 64)
    lefts, rights, inner_ones, inner_twos = row[:-2], row[2:], ones[1:], twos[1:]
    for k, word in enumerate(row[1:-1]):
        left, right = word << ONE | lefts[k] >> TOP, word >> ONE | rights[k] << TOP
        inner_ones[k], inner_twos[k] = full_adder(left, word, right)
    for k in (0, last):  # the first and last words wrap round the torus
        before = row[k - 1] >> TOP if k > 0 else row[last] >> end
        after = row[k + 1] << TOP if k < last else (row[0] & ONE) << end
        ones[k], twos[k] = full_adder(row[k] << ONE | before, row[k], row[k] >> ONE | after)


@numba.njit
def apply_rule(ones: Array, twos: Array, row: Array, out: Array, fate: Any) -> None:
    """Write the next state of `row` to `out`.

    `ones` and `twos` hold the horizontal sums of the row and its two neighbours. Their total is the
    count of a 3 × 3 block, which includes the cell itself.
    """
    for k in range(len(row)):
        one, carry = full_adder(ones[0, k], ones[1, k], ones[2, k])
        pair, quad = full_adder(twos[0, k], twos[1, k], twos[2, k])
        two, four, eight = carry ^ pair, quad ^ (carry & pair), quad & carry & pair
        alive = row[k]
        low = select(
            two, next_for_counts(fate, 0, alive, one), next_for_counts(fate, 2, alive, one)
        )
        high = select(
            two, next_for_counts(fate, 4, alive, one), next_for_counts(fate, 6, alive, one)
        )
        out[k] = select(eight, select(four, low, high), next_for_counts(fate, 8, alive, one))


@numba.njit(inline="always")
def next_for_counts(fates: Any, even: int, alive: Any, one: Any) -> Any:
    """Return the next states of the cells with `even` or `even` + 1 live cells in their block.

    The block is the 3 × 3 square around a cell, including the cell itself.
    """
    return select(
        one,
        select(alive, broadcast_bit(fates, even), broadcast_bit(fates, 8 + even)),
        select(alive, broadcast_bit(fates, even + 1), broadcast_bit(fates, 9 + even)),
    )


@numba.njit(inline="always")
def broadcast_bit(fates: int, bit: int) -> Any:
    """Return a word of all ones if this bit of `fates` is set, and otherwise 0."""
    return uint64(-(fates >> bit & 1))


@numba.njit(cache=True)
def evolve_band(
    before: Array, after: Array, rows: Any, width: int, mask: Any, fates: int, sums: Array
) -> None:
    """Advance the rows in the half-open range `rows` by one generation."""
    height, (top, bottom), ones, twos = len(before), rows, sums[0], sums[1]
    for y in range(top - 1, bottom + 1):
        horizontal_sums(before[y % height], width, ones[y % 3], twos[y % 3])
        if y > top:
            apply_rule(ones, twos, before[y - 1], after[y - 1], fates)
            after[y - 1, -1] &= mask


@numba.njit(parallel=True, cache=True)
def evolve_bands(
    before: Array, after: Array, width: int, mask: Any, fates: int, sums: Array
) -> None:
    """Advance the whole grid by one generation, with one band of rows per thread."""
    height, count = len(before), len(sums)
    for k in numba.prange(count):
        rows = height * np.int64(k) // count, height * np.int64(k + 1) // count
        evolve_band(before, after, rows, width, mask, fates, sums[k])


class NumbaCpu(LifeBackend):
    note = (
        "One bit per cell, counted by vectorised bitwise adders. It uses every core if the grid is"
        " large enough."
    )

    def footprint(self) -> int:
        return 3 * self.problem.output_bytes

    def demand(self) -> Demand:
        traffic = self.problem.output_bytes * self.problem.steps
        return Demand(traffic, traffic)

    def allocate(self) -> None:
        self.start = self.problem.start_bits
        self.cells, self.spare = np.empty_like(self.start), np.empty_like(self.start)
        height, words = self.start.shape
        worthwhile = max(self.start.size // MIN_WORDS_PER_THREAD, 1)
        self.cpu_threads = min(numba.get_num_threads(), height, worthwhile)
        # The 8 words of padding keep different threads' sums on different cache lines.
        self.sums = np.empty((self.cpu_threads, 2, 3, words + 8), uint64)

    def run(self) -> None:
        life = self.problem
        constants = life.width, last_word_mask(life.width), life.fates
        for before, after in self.buffer_pairs():
            if self.cpu_threads == 1:
                evolve_band(before, after, (0, life.height), *constants, self.sums[0])
            else:
                evolve_bands(before, after, *constants, self.sums)
