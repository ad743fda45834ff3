"""CUB's device-wide radix sort."""

from kernelwatt.workloads.keys.backends import Sorter


class Cub(Sorter):
    runtime = "cuda"
    note = (
        "DeviceRadixSort::SortKeys, with a 64-bit count. Its scratch memory is allocated"
        " beforehand."
    )
    outputs = ("sorted_keys",)
    copies = 4

    def allocate(self) -> None:
        super().allocate()
        self.sorted_keys, self.scratch = self.empty(), self.scratch_for_library()

    def run(self) -> None:
        arrays = self.keys, self.sorted_keys
        self.device.call("run", self.scratch, self.scratch.size, *arrays, self.problem.n)
