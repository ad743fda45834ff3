"""Plain Numba CUDA: one thread per cell, and one launch per generation."""

import numpy as np
from numba import cuda

from kernelwatt.api.problem import Array
from kernelwatt.workloads.life import _cell
from kernelwatt.workloads.life._launch import ThreadPerCellBackend

next_state = cuda.jit(_cell.next_state, device=True)


@cuda.jit(cache=True)
def generation(before: Array, after: Array, fates: int) -> None:
    x, y, z = cuda.grid(3)
    y += z * cuda.gridDim.y * cuda.blockDim.y
    if y < before.shape[0] and x < before.shape[1]:
        after[y, x] = next_state(before, y, x, fates)


class NumbaCuda(ThreadPerCellBackend):
    runtime = "cuda"
    note = "One byte and one thread per cell, with the same launch grid as cuda."

    def allocate(self) -> None:
        self.plan_launch()
        arrays = (cuda.device_array(self.problem.shape, np.uint8) for _ in range(3))
        self.start, self.cells, self.spare = arrays

    def upload(self) -> None:
        self.start.copy_to_device(self.problem.start_bytes)

    def run(self) -> None:
        launch, fates = generation[self.blocks, self.block], self.problem.fates
        for before, after in self.buffer_pairs():
            launch(before, after, fates)
