"""NumPy's sort."""

from kernelwatt.workloads.keys.backends import SortBackend


class Numpy(SortBackend):
    note = "NumPy's ndarray.sort, in place and on one thread."
    memory_factor = 2

    def run(self) -> None:
        self.keys.sort()
