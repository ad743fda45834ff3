"""PyOpenCL's radix sort, for keys alone or with their values."""

from functools import cache
from typing import Any

from pyopencl.algorithm import RadixSort

from kernelwatt.api.problem import Array
from kernelwatt.runtimes.opencl.runtime import OpenClRuntime
from kernelwatt.workloads.keys.backends import Sorter
from kernelwatt.workloads.keys.keyed import Columns


@cache
def _kernel(context: Any, columns: tuple[str, ...]) -> Any:
    arguments = ", ".join(f"unsigned *{name}" for name in columns)
    return RadixSort(context, arguments, key_expr="keys[i]", sort_arg_names=columns)


class RadixSorter(Sorter):
    largest_n = 2**31 - 1
    promises_stability = False
    device: OpenClRuntime
    sorted: tuple[Array, ...] = ()

    def sort(self, *arrays: Array) -> None:
        kernel = _kernel(self.device.queue.context, self.problem.columns)
        self.sorted, _ = kernel(*arrays, allocator=self.device.pool)

    def poison(self) -> None:
        for array in self.sorted:
            self.device.poison(array)

    def download(self) -> Columns:
        return Columns(self.sorted, self.device, self.promises_stability)
