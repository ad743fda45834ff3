"""MPI: each rank owns a block of bodies, and copies of the blocks travel round a ring."""

from typing import Any

import numba
import numpy as np

from kernelwatt.api.problem import Array
from kernelwatt.runtimes.mpi.world import WORLD
from kernelwatt.workloads.nbody._leapfrog import Leapfrog
from kernelwatt.workloads.nbody._pull import pull, pull_by_peers
from kernelwatt.workloads.nbody._rows import SOURCE_ROWS, START_ROWS, STATE_ROWS
from kernelwatt.workloads.nbody.problem import End


@numba.njit(cache=True)
def pull_block(state: Array, sources: Array, is_own: bool, softening2: Any) -> None:
    for i in range(state.shape[1]):
        if is_own:
            pull_by_peers(state, i, softening2)
        else:
            pull(state, i, sources, 0, sources.shape[1], softening2)


class Mpi(Leapfrog):
    runtime = "mpi"
    note = "numba_cpu's loop on one thread a rank. The next block arrives while one is worked on."

    def allocate(self) -> None:
        own = WORLD.share(self.problem.n)
        self.start = np.empty((START_ROWS, len(own)), self.problem.dtype)
        self.state = np.empty((STATE_ROWS, len(own)), self.problem.dtype)

    def upload(self) -> None:
        self.start[...] = WORLD.own_columns(self.problem.start)

    def accelerate(self) -> None:
        for hop, sources in enumerate(WORLD.ring(self.state[:SOURCE_ROWS], self.problem.n)):
            pull_block(self.state, sources, hop == 0, self.problem.softening_squared)

    def download(self) -> End:
        return End(WORLD.gather(self.state, self.problem.n), self.device)
