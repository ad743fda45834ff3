"""Tuned CUDA C: one launch, in which each warp takes its particles through every layer."""

from kernelwatt.api.backend import Backend
from kernelwatt.api.runtime import Grid
from kernelwatt.workloads.slab.problem import Slab, Tally


class CudaTuned(Backend[Slab]):
    runtime = "cuda"
    note = (
        "xoshiro128+ seeded by Philox, in one launch. Distances are compared as log2(u), in f32 by"
        " the hardware's approximation (absolute error 2^-22 near 1)."
    )
    outputs = ("totals",)
    grid: Grid

    def allocate(self) -> None:
        threads = min(-(-self.problem.n // 32), self.device.resident_threads // 2)
        self.grid = Grid.covering(threads)
        self.totals = self.device.malloc(3, "int64")

    def run(self) -> None:
        self.follow(self.problem.n, first_generator=0)

    def follow(self, particles: int, first_generator: int) -> None:
        """Launch the kernel. Thread t uses random stream number `first_generator` + t."""
        slab = self.problem
        medium = float(slab.opacity), float(slab.thickness)
        streams = slab.seed, first_generator
        self.device.call("run", *self.grid, self.totals, particles, slab.layers, *medium, *streams)

    def download(self) -> Tally:
        totals = self.totals.get()
        return Tally(totals[0], totals[1], totals.view("float64")[2])
