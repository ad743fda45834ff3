"""The launch configuration of the backends that use one GPU thread per cell."""

import math

from kernelwatt.api.runtime import BLOCK_THREADS, Grid
from kernelwatt.workloads.life._backend import LifeBackend

MAX_GRID_Y = 65_535
"""CUDA's limit on gridDim.y. Taller grids continue along z."""


class ThreadPerCellBackend(LifeBackend):
    """A backend that covers the grid with two-dimensional blocks of shape `block`."""

    block = 64, BLOCK_THREADS // 64

    def plan_launch(self) -> None:
        """Set `blocks` to the block counts along x, y and z, and `grid` to the size to record."""
        across = -(-self.problem.width // self.block[0])
        down = -(-self.problem.height // self.block[1])
        layers = -(-down // MAX_GRID_Y)
        self.blocks = across, -(-down // layers), layers
        self.grid = Grid(math.prod(self.blocks), math.prod(self.block))
