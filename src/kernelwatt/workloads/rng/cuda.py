"""Plain CUDA C: cuRAND's device generator in a grid-stride loop."""

from kernelwatt.runtimes.base import Grid
from kernelwatt.workloads.backend import Backend
from kernelwatt.workloads.rng.problem import Rng

STATE_BYTES = 48


class Cuda(Backend[Rng]):
    runtime = "cuda"
    note = "XORWOW, through cuRAND's device API."
    outputs = ("values",)
    grid: Grid

    def footprint(self) -> int:
        threads = self.device.stride_grid(self.problem.n).size
        return self.problem.output_bytes + threads * STATE_BYTES

    def allocate(self) -> None:
        self.grid = self.device.stride_grid(self.problem.n)
        self.states = self.device.malloc(self.grid.size * STATE_BYTES, "uint8")
        self.values = self.device.malloc(self.problem.n, self.problem.dtype)

    def seed(self) -> None:
        self.device.call("seed", *self.grid, self.states, self.problem.seed)

    def run(self) -> None:
        self.device.call("run", *self.grid, self.states, self.values, self.problem.n)
