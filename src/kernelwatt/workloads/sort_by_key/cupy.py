"""CuPy has no key-value sort, so this backend uses argsort and gathers both arrays."""

import cupy as cp

from kernelwatt.api.problem import Array
from kernelwatt.workloads.keys.backends import SortBackend


class Cupy(SortBackend):
    runtime = "cuda"
    note = (
        "A stable argsort and two gathers. Every run takes its 64-bit indices and its scratch"
        " memory from CuPy's pool."
    )
    outputs = ("sorted_keys", "sorted_values")
    memory_factor = 6.5

    def empty(self) -> Array:
        return cp.empty(self.problem.n, cp.uint32)

    def allocate(self) -> None:
        super().allocate()
        self.sorted_keys, self.sorted_values = self.empty(), self.empty()

    def run(self) -> None:
        order = cp.argsort(self.keys, kind="stable")
        self.keys.take(order, out=self.sorted_keys)
        self.values.take(order, out=self.sorted_values)
