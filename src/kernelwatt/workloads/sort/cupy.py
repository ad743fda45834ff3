"""CuPy's sort."""

import cupy as cp

from kernelwatt.api.problem import Array
from kernelwatt.workloads.keys.backends import Sorter


class Cupy(Sorter):
    runtime = "cuda"
    note = "ndarray.sort, in place. Its scratch memory comes from CuPy's pool, in every run."

    def empty(self) -> Array:
        return cp.empty(self.problem.n, cp.uint32)

    def run(self) -> None:
        self.keys.sort()
