"""Tuned CUDA C: a counter-based generator in registers, and 16-byte stores."""

from kernelwatt.api.backend import Backend
from kernelwatt.api.runtime import Grid
from kernelwatt.workloads.rng.problem import Rng

STEPS = 4  # 16-byte stores per thread, as in cuda_tuned.cu


class CudaTuned(Backend[Rng]):
    runtime = "cuda"
    note = "Philox4x32-10 in registers, instead of XORWOW."
    outputs = ("values",)
    grid: Grid

    def allocate(self) -> None:
        self.grid = Grid.covering(-(-self.problem.output_bytes // (16 * STEPS)))
        self.values = self.device.malloc(self.problem.n, self.problem.dtype)

    def run(self) -> None:
        self.device.call("run", self.grid.blocks, self.values, self.problem.n, self.problem.seed)
