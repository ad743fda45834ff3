"""Tuned CUDA C: a lane starts a new photon as soon as its last one has ended."""

import numpy as np

from kernelwatt.api.backend import Backend
from kernelwatt.api.problem import Array
from kernelwatt.api.runtime import Grid
from kernelwatt.workloads.scattering.problem import FATES, Scattering

FEWEST_A_THREAD = 8
"""With fewer photons, seeding and the longest history would take most of a thread's time."""


class CudaTuned(Backend[Scattering]):
    runtime = "cuda"
    note = (
        "xoshiro128+ seeded by Philox. A lane starts a new photon as soon as its last one ends. In"
        " f32 the logarithm, root, reciprocal and cosine are the hardware's approximations."
    )
    outputs = ("counts",)
    grid: Grid

    def allocate(self) -> None:
        n = self.problem.n
        threads = min(-(-n // FEWEST_A_THREAD), self.device.resident_threads // 2)
        self.grid = Grid.covering(max(threads, n >> 30))  # a thread counts in 32 bits
        self.counts = self.device.malloc(len(FATES), "int64")

    def run(self) -> None:
        p = self.problem
        medium = np.array(p.medium)
        self.device.call("run", *self.grid, self.counts, p.n, medium, int(p.emits), p.seed)

    def download(self) -> Array:
        return self.device.fetch(self.counts)
