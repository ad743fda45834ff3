"""NumPy array code."""

import numpy as np

from kernelwatt.workloads.life._arrays import ArrayBackend


class Numpy(ArrayBackend):
    note = "One byte per cell, with neighbours counted by summing rolled arrays, on one thread."

    def allocate(self) -> None:
        self.start = self.problem.start_bytes
        self.cells = np.empty_like(self.start)
