"""Numba on every CPU core, with a vectorised Philox generator."""

import numba
import numpy as np

from kernelwatt.api.backend import Backend
from kernelwatt.api.problem import Array
from kernelwatt.workloads.generators.philox_tiles import TILE, fill_tile
from kernelwatt.workloads.rng.problem import Rng


@numba.njit(parallel=True, cache=True)
def generate(values: Array, seed: int) -> None:
    """Fill `values` one tile at a time. The last, partial tile goes through a buffer."""
    whole = len(values) // TILE
    for index in numba.prange(whole):
        fill_tile(values[index * TILE : (index + 1) * TILE], np.int64(index), 0, seed)
    last = np.empty(TILE, values.dtype)
    fill_tile(last, whole, 0, seed)
    for i in range(len(values) - whole * TILE):
        values[whole * TILE + i] = last[i]


class NumbaCpu(Backend[Rng]):
    note = "Philox4x32-10, vectorised, on every core."
    outputs = ("values",)

    def allocate(self) -> None:
        self.cpu_threads = numba.get_num_threads()
        self.values = np.empty(self.problem.n, self.problem.dtype)

    def run(self) -> None:
        generate(self.values, self.problem.seed)
