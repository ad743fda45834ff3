"""NumPy's default random number generator, on one thread."""

import numpy as np

from kernelwatt.api.backend import Backend
from kernelwatt.workloads.rng.problem import Rng


class Numpy(Backend[Rng]):
    note = "PCG64, on one thread."
    outputs = ("values",)

    def allocate(self) -> None:
        self.values = np.empty(self.problem.n, self.problem.dtype)

    def seed(self) -> None:
        self.generator = np.random.default_rng(self.problem.seed)

    def run(self) -> None:
        self.generator.random(dtype=self.problem.dtype, out=self.values)
