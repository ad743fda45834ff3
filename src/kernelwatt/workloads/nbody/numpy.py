"""NumPy array code, in batches of pairs that fit in the CPU's cache."""

import numpy as np

from kernelwatt.workloads.nbody._arrays import ArrayBackend
from kernelwatt.workloads.nbody._layout import STATE_ROWS


class Numpy(ArrayBackend):
    note = "Broadcasts over pairs of bodies, on one thread."
    pairs_per_batch = 2**14

    def allocate(self) -> None:
        self.start = self.problem.start
        self.state = np.empty((STATE_ROWS, self.problem.n), self.problem.dtype)
