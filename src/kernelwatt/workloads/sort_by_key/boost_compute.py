"""Boost.Compute's stable sort of pairs."""

from kernelwatt.workloads.keys.backends import SortBackend


class BoostCompute(SortBackend):
    runtime = "opencl"
    note = (
        "Boost.Compute's stable_sort_by_key: a radix sort on a GPU, and a merge sort on a CPU. It"
        " allocates its scratch memory inside the timed run, because the library offers no way to"
        " pass it in."
    )
    frees_while_running = True
    largest_n = 2**31 - 1
    memory_factor = 3.25

    def run(self) -> None:
        self.device.call("run", self.keys, self.values, self.problem.n)
