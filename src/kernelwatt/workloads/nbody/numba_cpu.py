"""Numba on every core: each thread takes some bodies, and sums their pulls in vectors."""

from typing import Any

import numba
import numpy as np

from kernelwatt.api.problem import Array
from kernelwatt.workloads.nbody._leapfrog import Leapfrog
from kernelwatt.workloads.nbody._pull import pull_by_peers
from kernelwatt.workloads.nbody._rows import STATE_ROWS


@numba.njit(parallel=True, cache=True)
def accelerate(state: Array, softening2: Any) -> None:
    for i in numba.prange(state.shape[1]):
        pull_by_peers(state, np.int64(i), softening2)


class NumbaCpu(Leapfrog):
    note = "A vectorised loop with exact roots and divisions, on every core."

    def allocate(self) -> None:
        self.cpu_threads = numba.get_num_threads()
        self.start = self.problem.start
        self.state = np.empty((STATE_ROWS, self.problem.n), self.problem.dtype)

    def accelerate(self) -> None:
        accelerate(self.state, self.problem.softening_squared)
