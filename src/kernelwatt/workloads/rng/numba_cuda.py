"""Plain Numba CUDA: Numba's own generator in a grid-stride loop."""

from typing import Any

from numba import cuda
from numba.cuda.random import xoroshiro128p_uniform_float32, xoroshiro128p_uniform_float64

from kernelwatt.generators.xoroshiro_states import States
from kernelwatt.workloads.backend import Backend
from kernelwatt.workloads.problem import Array
from kernelwatt.workloads.rng.problem import Rng


def kernel_for(single: bool) -> Any:
    @cuda.jit(cache=True)
    def generate(states: Array, values: Array) -> None:
        thread = cuda.grid(1)
        for i in range(thread, values.size, cuda.gridsize(1)):
            if single:
                values[i] = xoroshiro128p_uniform_float32(states, thread)
            else:
                values[i] = xoroshiro128p_uniform_float64(states, thread)

    return generate


KERNELS = {"f32": kernel_for(single=True), "f64": kernel_for(single=False)}


class NumbaCuda(Backend[Rng]):
    runtime = "cuda"
    note = "xoroshiro128+, seeded on the host, on the same grid as cuda."
    outputs = ("values",)

    def footprint(self) -> int:
        threads = self.device.stride_grid(self.problem.n).size
        return self.problem.output_bytes + threads * States.BYTES_A_THREAD

    def allocate(self) -> None:
        self.grid = self.device.stride_grid(self.problem.n)
        self.states = States(self.grid.size)
        self.values = cuda.device_array(self.problem.n, self.problem.dtype)

    def seed(self) -> None:
        self.states.seed(self.problem.seed)

    def restore(self) -> None:
        self.states.rewind(self.problem.seed)

    def run(self) -> None:
        KERNELS[self.problem.precision][self.grid](self.states.array, self.values)
