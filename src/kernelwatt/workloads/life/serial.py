"""One CPU thread, compiled by Numba, that updates one cell after another."""

import numba
import numpy as np

from kernelwatt.api.problem import Array
from kernelwatt.workloads.life import _cell
from kernelwatt.workloads.life._backend import LifeBackend

next_state = numba.njit(_cell.next_state, inline="always")


@numba.njit(cache=True)
def generation(before: Array, after: Array, fates: int) -> None:
    for y in range(before.shape[0]):
        for x in range(before.shape[1]):
            after[y, x] = next_state(before, y, x, fates)


class Serial(LifeBackend):
    note = "One byte per cell, updated one cell after another, compiled by Numba."

    def allocate(self) -> None:
        self.start = self.problem.start_bytes
        self.cells, self.spare = np.empty_like(self.start), np.empty_like(self.start)

    def run(self) -> None:
        fates = self.problem.fates
        for before, after in self.buffer_pairs():
            generation(before, after, fates)
