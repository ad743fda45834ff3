"""Tuned CUDA C: one bit per cell, and several generations per pass over memory."""

import math

from kernelwatt.api.problem import Demand
from kernelwatt.api.runtime import Grid
from kernelwatt.workloads.life._backend import LifeBackend
from kernelwatt.workloads.life._bits import WORD, words_for

OUTPUT_LANES, THREADS, MAX_GENERATIONS = 30, 128, 8


class CudaTuned(LifeBackend):
    runtime = "cuda"
    note = (
        "One bit per cell, counted by bitwise adders, with 8 generations per pass kept in"
        " registers. B3/S23 has a shorter logic circuit than other rules."
    )
    grid: Grid

    def footprint(self) -> int:
        return 3 * self.problem.output_bytes

    def demand(self) -> Demand:
        whole, rest = divmod(self.problem.steps, MAX_GENERATIONS)
        traffic = self.problem.output_bytes * (whole + rest.bit_count())
        return Demand(traffic, traffic, bound_by="bitwise instructions")

    def allocate(self) -> None:
        height, words = self.problem.height, words_for(self.problem.width)
        self.strips = -(-words // OUTPUT_LANES)
        # Short bands spend more of their work on halo rows, and long bands leave the GPU idle at
        # the end of a launch. The two losses balance when the band's height is proportional to the
        # square root of the rows per warp.
        rows_per_warp = height * self.strips / (self.device.resident_threads / 128)
        self.rows = math.ceil(6 * math.sqrt(rows_per_warp))
        warps = self.strips * -(-height // self.rows)
        self.grid = Grid(-(-32 * warps // THREADS), THREADS)
        arrays = (self.device.malloc((height, words), WORD) for _ in range(3))
        self.start, self.cells, self.spare = arrays

    def upload(self) -> None:
        self.start.set(self.problem.start_bits)

    def run(self) -> None:
        life = self.problem
        arrays = self.start, self.cells, self.spare
        sizes = life.width, life.height, life.generations
        launch = self.grid.blocks, self.strips, self.rows
        self.device.call("run", *launch, *arrays, *sizes, life.fates)
