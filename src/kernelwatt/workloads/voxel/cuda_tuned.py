"""Tuned CUDA C."""

import numpy as np

from kernelwatt.api.runtime import Grid
from kernelwatt.workloads.voxel._backend import GpuBackend


class CudaTuned(GpuBackend):
    runtime = "cuda"
    note = ""
    copies = 8
    threads = 132 * 1024

    def allocate(self) -> None:
        super().allocate()
        self.grid = Grid.covering(min(self.threads, self.problem.n))
        self.tallies = self.device.malloc(self.copies * self.map.size, np.float64)
        self.coarse = self.device.malloc(1 << 15, np.uint8)

    def run(self) -> None:
        p = self.problem
        scene = self.setup.as_struct(), self.labels, self.media, self.emitters, self.coarse
        self.device.call(
            "run",
            *self.grid,
            self.tallies,
            self.copies,
            self.map,
            self.totals,
            p.n,
            *scene,
            0,
            p.seed,
        )
