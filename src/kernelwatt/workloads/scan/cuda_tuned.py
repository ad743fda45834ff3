"""Tuned CUDA C: a single-pass scan with decoupled look-back."""

from kernelwatt.workloads.keys.backends import ScanBackend


class CudaTuned(ScanBackend):
    runtime = "cuda"
    note = (
        "A single pass with decoupled look-back, in tiles of 8,192 keys that are prefetched into"
        " L2. Its scratch memory is allocated before the timed run."
    )

    def allocate(self) -> None:
        super().allocate()
        self.scratch = self.scratch_for_library()

    def run(self) -> None:
        self.device.call("run", self.scratch, self.keys, self.sums, self.problem.n)
