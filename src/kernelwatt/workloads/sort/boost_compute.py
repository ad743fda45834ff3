"""Boost.Compute's sort, on an OpenCL device."""

from kernelwatt.workloads.keys.backends import SortBackend


class BoostCompute(SortBackend):
    runtime = "opencl"
    note = (
        "Boost.Compute's sort: a radix sort on a GPU, and a merge sort on a CPU. It allocates its"
        " scratch memory inside the timed run, because the library offers no way to pass it in."
    )
    frees_while_running = True
    largest_n = 2**31 - 1
    memory_factor = 3.25

    def run(self) -> None:
        self.device.call("run", self.keys, self.problem.n)
