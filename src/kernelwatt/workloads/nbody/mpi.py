"""MPI: each rank owns a block of bodies, and copies of the blocks travel round a ring."""

from typing import Any

import numba
import numpy as np

from kernelwatt.api.problem import Array
from kernelwatt.runtimes.mpi.world import WORLD
from kernelwatt.workloads.nbody._cpu_forces import add_acceleration, set_acceleration
from kernelwatt.workloads.nbody._layout import SOURCE_ROWS, START_ROWS, STATE_ROWS
from kernelwatt.workloads.nbody._leapfrog import LeapfrogBackend
from kernelwatt.workloads.nbody.problem import FinalState


@numba.njit(cache=True)
def accelerate_from_block(state: Array, sources: Array, is_own: bool, softening2: Any) -> None:
    """Set the accelerations from this rank's own bodies, or add those from another rank's."""
    for i in range(state.shape[1]):
        if is_own:
            set_acceleration(state, i, softening2)
        else:
            add_acceleration(state, i, sources, 0, sources.shape[1], softening2)


class Mpi(LeapfrogBackend):
    runtime = "mpi"
    note = (
        "The numba_cpu backend's loop, on one thread per rank. Receiving the next block overlaps"
        " with computing the current one."
    )

    def allocate(self) -> None:
        own = WORLD.share(self.problem.n)
        self.start = np.empty((START_ROWS, len(own)), self.problem.dtype)
        self.state = np.empty((STATE_ROWS, len(own)), self.problem.dtype)

    def upload(self) -> None:
        self.start[...] = WORLD.own_columns(self.problem.start)

    def accelerate(self) -> None:
        for hop, sources in enumerate(WORLD.ring(self.state[:SOURCE_ROWS], self.problem.n)):
            accelerate_from_block(self.state, sources, hop == 0, self.problem.softening_squared)

    def download(self) -> FinalState:
        return FinalState(WORLD.gather(self.state, self.problem.n), self.device)
