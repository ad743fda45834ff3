"""Numba on every CPU core: each thread computes some bodies' accelerations, in vectorised loops."""

from typing import Any

import numba
import numpy as np

from kernelwatt.api.problem import Array
from kernelwatt.workloads.nbody._cpu_forces import set_acceleration
from kernelwatt.workloads.nbody._layout import STATE_ROWS
from kernelwatt.workloads.nbody._leapfrog import LeapfrogBackend


@numba.njit(parallel=True, cache=True)
def accelerate(state: Array, softening2: Any) -> None:
    for i in numba.prange(state.shape[1]):
        set_acceleration(state, np.int64(i), softening2)


class NumbaCpu(LeapfrogBackend):
    note = "A vectorised loop with exact square roots and divisions, on every core."

    def allocate(self) -> None:
        self.cpu_threads = numba.get_num_threads()
        self.start = self.problem.start
        self.state = np.empty((STATE_ROWS, self.problem.n), self.problem.dtype)

    def accelerate(self) -> None:
        accelerate(self.state, self.problem.softening_squared)
