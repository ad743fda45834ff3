"""Tuned CUDA C: a bit a cell, and several generations a pass."""

import math

from kernelwatt.api.problem import Demand
from kernelwatt.api.runtime import Grid
from kernelwatt.workloads.life._bits import WORD, words_for
from kernelwatt.workloads.life._grids import Grids

OWN_LANES, THREADS, MOST_GENERATIONS = 30, 128, 8


class CudaTuned(Grids):
    runtime = "cuda"
    note = (
        "A bit a cell, in bitwise adders, and 8 generations a pass in registers. B3/S23 has a"
        " shorter circuit than other rules."
    )
    grid: Grid

    def footprint(self) -> int:
        return 3 * self.problem.output_bytes

    def demand(self) -> Demand:
        whole, rest = divmod(self.problem.steps, MOST_GENERATIONS)
        traffic = self.problem.output_bytes * (whole + rest.bit_count())
        return Demand(traffic, traffic, bound_by="bitwise instructions")

    def allocate(self) -> None:
        height, words = self.problem.height, words_for(self.problem.width)
        self.strips = -(-words // OWN_LANES)
        # A short band repeats more of its neighbours' rows, and a long one leaves the card idle
        # at the end. The two losses balance near the root of the rows that fall to each warp.
        rows_a_warp = height * self.strips / (self.device.resident_threads / 128)
        self.rows = math.ceil(6 * math.sqrt(rows_a_warp))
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
