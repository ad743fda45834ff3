"""A backend is named after its file. A final _ is dropped: it keeps this file from hiding NumPy."""

import numpy as np

from kernelwatt import Backend, Demand

from .problem import GAIN, KEEP, Cooling


class Numpy(Backend[Cooling]):
    note = "Two passes over the array per step, on one thread."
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
