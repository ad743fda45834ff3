"""CuPy's default random number generator."""

import cupy as cp

from kernelwatt.api.backend import Backend
from kernelwatt.workloads.rng.problem import Rng


class Cupy(Backend[Rng]):
    runtime = "cuda"
    note = "XORWOW, through CuPy's Generator."
    outputs = ("values",)

    def allocate(self) -> None:
        self.values = cp.empty(self.problem.n, self.problem.dtype)

    def seed(self) -> None:
        self.generator = cp.random.default_rng(self.problem.seed)

    def run(self) -> None:
        # With `out=`, CuPy would fill a temporary array and then copy it. Freeing the output first
        # lets the memory pool reuse the same block for the new array.
        del self.values
        self.values = self.generator.random(self.problem.n, self.problem.dtype)
