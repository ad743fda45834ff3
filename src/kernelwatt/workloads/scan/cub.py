"""CUB's device-wide scan."""

from kernelwatt.workloads.keys.backends import ScanBackend


class Cub(ScanBackend):
    runtime = "cuda"
    note = "CUB's DeviceScan::ExclusiveSum. Its scratch memory is allocated before the timed run."
    largest_n = 2**32 - 1

    def allocate(self) -> None:
        super().allocate()
        self.scratch = self.scratch_for_library()

    def run(self) -> None:
        self.device.call(
            "run", self.scratch, self.scratch.size, self.keys, self.sums, self.problem.n
        )
