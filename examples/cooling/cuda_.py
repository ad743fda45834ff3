"""kernelwatt builds the .cu file of the same name, and `device.call` runs its ENTRY functions."""

from ._on_card import GpuBackend
from .problem import GAIN, KEEP


class Cuda(GpuBackend):
    note = "A grid-stride loop in CUDA C."

    def allocate(self) -> None:
        self.start = self.device.malloc(self.problem.n, self.problem.dtype)
        self.end = self.device.malloc(self.problem.n, self.problem.dtype)

    def upload(self) -> None:
        self.device.copy(self.start, self.problem.start)

    def run(self) -> None:
        n, steps = self.problem.n, self.problem.steps
        self.grid = self.device.stride_grid(n)
        self.device.call("run", *self.grid, self.start, self.end, n, steps, KEEP, GAIN)
