"""The base class of the backends that use PyOpenCL's radix sort."""

from functools import cache
from typing import Any

from pyopencl.algorithm import RadixSort

from kernelwatt.api.problem import Array
from kernelwatt.runtimes.opencl.runtime import OpenClRuntime
from kernelwatt.workloads.keys.backends import SortBackend
from kernelwatt.workloads.keys.key_problem import ChunkedArrays


@cache
def _kernel(context: Any, columns: tuple[str, ...]) -> Any:
    arguments = ", ".join(f"unsigned *{name}" for name in columns)
    return RadixSort(context, arguments, key_expr="keys[i]", sort_arg_names=columns)


class RadixSortBackend(SortBackend):
    """A backend that sorts keys, alone or with values, into arrays that PyOpenCL allocates."""

    largest_n = 2**31 - 1
    promises_stability = False
    device: OpenClRuntime
    sorted: tuple[Array, ...] = ()

    def sort(self, *arrays: Array) -> None:
        """Sort `arrays` by the first of them, and keep the results in `self.sorted`."""
        kernel = _kernel(self.device.queue.context, self.problem.columns)
        self.sorted, _ = kernel(*arrays, allocator=self.device.pool)

    def poison(self) -> None:
        for array in self.sorted:
            self.device.poison(array)

    def download(self) -> ChunkedArrays:
        return ChunkedArrays(self.sorted, self.device, self.promises_stability)
