"""Plain CUDA C: cuRAND's device generator in a grid-stride loop."""

from kernelwatt.api.backend import Backend
from kernelwatt.api.runtime import Grid
from kernelwatt.workloads.generators.cuda_states import Generator, generator_named
from kernelwatt.workloads.rng.problem import Rng


class Cuda(Backend[Rng]):
    runtime = "cuda"
    note = (
        "XORWOW, through cuRAND's device API. With generator set to xoroshiro, it uses Numba's"
        " xoroshiro128+ algorithm instead, seeded by a hash (Philox) rather than by skipping ahead."
    )
    outputs = ("values",)
    grid: Grid

    @property
    def generator(self) -> Generator:
        return generator_named(self.problem.generator)

    def footprint(self) -> int:
        threads = self.device.stride_grid(self.problem.n).size
        return self.problem.output_bytes + threads * self.generator.state_bytes

    def allocate(self) -> None:
        self.grid = self.device.stride_grid(self.problem.n)
        self.states = self.device.malloc(self.grid.size * self.generator.state_bytes, "uint8")
        self.values = self.device.malloc(self.problem.n, self.problem.dtype)

    def seed(self) -> None:
        self.device.call(self.generator.seed_entry, *self.grid, self.states, self.problem.seed)

    def run(self) -> None:
        arrays = self.states, self.values
        self.device.call("run", *self.grid, self.generator.is_xoroshiro, *arrays, self.problem.n)
