"""CuPy's cumulative sum."""

import cupy as cp

from kernelwatt.api.problem import Array
from kernelwatt.workloads.keys.backends import ScanBackend


class Cupy(ScanBackend):
    runtime = "cuda"
    note = "CuPy's cumsum. Every run takes its scratch memory from CuPy's pool."

    def empty(self) -> Array:
        return cp.empty(self.problem.n, cp.uint32)

    def run(self) -> None:
        self.sums[:1] = 0
        if self.problem.n > 1:
            cp.cumsum(self.keys[:-1], dtype=cp.uint32, out=self.sums[1:])
