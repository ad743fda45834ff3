"""Tuned CUDA C: each lane starts a new photon as soon as its previous one has ended."""

import numpy as np

from kernelwatt.api.backend import Backend
from kernelwatt.api.problem import Array
from kernelwatt.api.runtime import Grid
from kernelwatt.workloads.scattering.problem import OUTCOMES, Scattering

MIN_PHOTONS_PER_THREAD = 8
"""With fewer photons per thread, seeding and the longest history would dominate the time."""


class CudaTuned(Backend[Scattering]):
    runtime = "cuda"
    note = (
        "xoshiro128+ seeded by Philox. A lane starts a new photon as soon as its previous one"
        " ends. In f32 the logarithm, square root, reciprocal and cosine are the hardware's"
        " approximations."
    )
    outputs = ("counts",)
    grid: Grid

    def allocate(self) -> None:
        n = self.problem.n
        threads = min(-(-n // MIN_PHOTONS_PER_THREAD), self.device.resident_threads // 2)
        self.grid = Grid.covering(max(threads, n >> 30))  # a thread's counters have 32 bits
        self.counts = self.device.malloc(len(OUTCOMES), "int64")

    def run(self) -> None:
        p = self.problem
        medium = np.array(p.medium)
        self.device.call("run", *self.grid, self.counts, p.n, medium, int(p.emits), p.seed)

    def download(self) -> Array:
        return self.device.fetch(self.counts)
