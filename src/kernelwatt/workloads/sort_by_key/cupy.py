"""CuPy has no sort of pairs, so it sorts indices."""

import cupy as cp

from kernelwatt.api.problem import Array
from kernelwatt.workloads.keys.backends import Sorter


class Cupy(Sorter):
    runtime = "cuda"
    note = (
        "A stable argsort and two gathers. Its 64-bit indices and its scratch memory come from"
        " CuPy's pool, in every run."
    )
    outputs = ("sorted_keys", "sorted_values")
    copies = 6.5

    def empty(self) -> Array:
        return cp.empty(self.problem.n, cp.uint32)

    def allocate(self) -> None:
        super().allocate()
        self.sorted_keys, self.sorted_values = self.empty(), self.empty()

    def run(self) -> None:
        order = cp.argsort(self.keys, kind="stable")
        self.keys.take(order, out=self.sorted_keys)
        self.values.take(order, out=self.sorted_values)
