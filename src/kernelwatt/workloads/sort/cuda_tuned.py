"""Tuned CUDA C: a most-significant-digit radix sort."""

from kernelwatt.workloads.keys.backends import SortBackend


class CudaTuned(SortBackend):
    runtime = "cuda"
    note = (
        "An in-place most-significant-digit radix sort, which finishes in shared memory. It is not"
        " stable, so it only suits keys without values. Its scratch memory is allocated before the"
        " timed run."
    )
    memory_factor = 3.25

    def allocate(self) -> None:
        super().allocate()
        self.spare, self.scratch = self.empty(), self.scratch_for_library()

    def poison(self) -> None:
        """Overwrite the work buffers, so that a run cannot reuse what the previous one left."""
        self.device.poison(self.spare)
        self.device.poison(self.scratch)

    def run(self) -> None:
        self.device.call("run", self.scratch, self.keys, self.spare, self.problem.n)
