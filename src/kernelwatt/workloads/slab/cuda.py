"""Plain CUDA C: one launch per layer, which passes its count of survivors to the next."""

from kernelwatt.api.backend import Backend
from kernelwatt.api.runtime import Grid
from kernelwatt.workloads.generators.cuda_states import Generator, generator_named
from kernelwatt.workloads.slab.problem import Slab, Tally


class Cuda(Backend[Slab]):
    runtime = "cuda"
    note = (
        "XORWOW, through cuRAND's device API. With generator set to xoroshiro, it uses Numba's"
        " xoroshiro128+ algorithm instead, seeded by a hash (Philox) rather than by skipping ahead."
    )
    outputs = ("entering", "depth")
    grid: Grid

    @property
    def generator(self) -> Generator:
        return generator_named(self.problem.generator)

    def footprint(self) -> int:
        return self.device.stride_grid(self.problem.n).size * self.generator.state_bytes

    def allocate(self) -> None:
        self.grid = self.device.stride_grid(self.problem.n)
        self.states = self.device.malloc(self.grid.size * self.generator.state_bytes, "uint8")
        self.entering = self.device.malloc(self.problem.layers + 1, "int64")
        self.depth = self.device.malloc(1, "float64")

    def seed(self) -> None:
        self.device.call(self.generator.seed_entry, *self.grid, self.states, self.problem.seed)

    def run(self) -> None:
        slab, is_xoroshiro = self.problem, self.generator.is_xoroshiro
        arrays = self.states, self.entering, self.depth
        medium = float(slab.opacity), float(slab.thickness)
        self.device.call("run", *self.grid, is_xoroshiro, *arrays, slab.n, slab.layers, *medium)

    def download(self) -> Tally:
        entering = self.device.fetch(self.entering)
        return Tally(entering[-1], entering[:-1].sum(), self.depth.item())
