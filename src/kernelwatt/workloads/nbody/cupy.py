"""CuPy array code, in batches of pairs that fit a small GPU."""

import cupy as cp

from kernelwatt.workloads.nbody._arrays import ArrayBackend
from kernelwatt.workloads.nbody._layout import START_ROWS, STATE_ROWS


class Cupy(ArrayBackend):
    runtime = "cuda"
    note = "The numpy backend's code, which broadcasts over pairs of bodies."
    pairs_per_batch = 2**24

    def allocate(self) -> None:
        self.start = cp.empty((START_ROWS, self.problem.n), self.problem.dtype)
        self.state = cp.empty((STATE_ROWS, self.problem.n), self.problem.dtype)

    def upload(self) -> None:
        self.start.set(self.problem.start)
