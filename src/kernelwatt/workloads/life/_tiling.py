"""The launch that gives each cell a thread."""

import math

from kernelwatt.api.runtime import BLOCK_THREADS, Grid
from kernelwatt.workloads.life._grids import Grids

MOST_BLOCKS = 65_535
"""Along a launch's second axis. Further rows go along its third."""


class ThreadACell(Grids):
    block = 64, BLOCK_THREADS // 64

    def plan_launch(self) -> None:
        across = -(-self.problem.width // self.block[0])
        down = -(-self.problem.height // self.block[1])
        layers = -(-down // MOST_BLOCKS)
        self.blocks = across, -(-down // layers), layers
        self.grid = Grid(math.prod(self.blocks), math.prod(self.block))
