"""Tuned CUDA C: a counter-based generator in registers, and 16-byte stores."""

from kernelwatt.api.backend import Backend
from kernelwatt.api.runtime import Grid
from kernelwatt.workloads.rng.problem import Rng


class CudaTuned(Backend[Rng]):
    runtime = "cuda"
    note = "Philox4x32-10 in registers, instead of XORWOW."
    outputs = ("values",)
    tunables = {
        "block": [64, 128, 256, 512, 1024],
        "unroll": [4, 1, 2, 8],
        "tiles": [4, 1, 2, 8, 16, 32, 64],
        "streaming": [False, True],
    }
    block: int
    unroll: int
    """The 16-byte stores of each thread in one tile."""
    tiles: int
    """The tiles of each block, if there are enough to fill the GPU."""
    grid: Grid

    def allocate(self) -> None:
        count = -(-self.problem.output_bytes // (16 * self.unroll * self.block))
        resident = self.device.resident_threads // self.block
        self.grid = Grid(max(-(-count // self.tiles), min(count, resident)), self.block)
        self.values = self.device.malloc(self.problem.n, self.problem.dtype)

    def run(self) -> None:
        self.device.call("run", self.grid.blocks, self.values, self.problem.n, self.problem.seed)
