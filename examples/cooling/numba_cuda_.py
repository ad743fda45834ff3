from typing import Any

from numba import cuda

from ._on_card import GpuBackend
from .problem import GAIN, KEEP


@cuda.jit(cache=True)
def cool(start: Any, end: Any, steps: int, keep: float, gain: float) -> None:
    for i in range(cuda.grid(1), start.size, cuda.gridsize(1)):
        t = start[i]
        for _ in range(steps):
            t = keep * t + gain
        end[i] = t


class NumbaCuda(GpuBackend):
    note = "A grid-stride loop."

    def allocate(self) -> None:
        self.grid = self.device.stride_grid(self.problem.n)
        self.start = cuda.device_array(self.problem.n, self.problem.dtype)
        self.end = cuda.device_array(self.problem.n, self.problem.dtype)

    def upload(self) -> None:
        self.start.copy_to_device(self.problem.start)

    def run(self) -> None:
        real = self.problem.dtype  # with Python's floats, Numba would compute in f64
        cool[self.grid](self.start, self.end, self.problem.steps, real(KEEP), real(GAIN))
