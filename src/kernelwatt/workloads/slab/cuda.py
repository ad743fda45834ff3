"""Plain CUDA C: one launch a layer, which hands its survivors to the next."""

from kernelwatt.runtimes.base import Grid
from kernelwatt.workloads.backend import Backend
from kernelwatt.workloads.slab.problem import Slab, Tally

STATE_BYTES = 48


class Cuda(Backend[Slab]):
    runtime = "cuda"
    note = "XORWOW, through cuRAND's device API."
    outputs = ("entering", "depth")
    grid: Grid

    def footprint(self) -> int:
        return self.device.stride_grid(self.problem.n).size * STATE_BYTES

    def allocate(self) -> None:
        self.grid = self.device.stride_grid(self.problem.n)
        self.states = self.device.malloc(self.grid.size * STATE_BYTES, "uint8")
        self.entering = self.device.malloc(self.problem.layers + 1, "int64")
        self.depth = self.device.malloc(1, "float64")

    def seed(self) -> None:
        self.device.call("seed", *self.grid, self.states, self.problem.seed)

    def run(self) -> None:
        slab = self.problem
        arrays = self.states, self.entering, self.depth
        medium = float(slab.opacity), float(slab.thickness)
        self.device.call("run", *self.grid, *arrays, slab.n, slab.layers, *medium)

    def download(self) -> Tally:
        entering = self.entering.get()
        return Tally(entering[-1], entering[:-1].sum(), self.depth.item())
