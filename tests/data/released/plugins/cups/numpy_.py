"""A backend is named by its file. The last _ keeps this one from hiding NumPy, and is dropped."""

import numpy as np

from kernelwatt import Backend, Demand

from .problem import GAIN, KEEP, Cooling


class Numpy(Backend[Cooling]):
    note = "Two passes over the array in each step, on one thread."
    outputs = ("end",)

    def demand(self) -> Demand:
        moved = 2 * self.problem.steps * self.problem.output_bytes
        return Demand(moved, moved, flops=2 * self.problem.work)

    def allocate(self) -> None:
        self.start = self.problem.start
        self.end = np.empty_like(self.start)

    def run(self) -> None:
        before = self.start
        for _ in range(self.problem.steps):
            before = np.multiply(before, KEEP, out=self.end)
            self.end += GAIN
