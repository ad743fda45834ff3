"""Plain Numba CUDA: Numba's own generator in a grid-stride loop."""

from typing import Any

from numba import cuda
from numba.cuda.random import xoroshiro128p_uniform_float32, xoroshiro128p_uniform_float64

from kernelwatt.api.backend import Backend
from kernelwatt.api.problem import Array
from kernelwatt.runtimes.cuda.ptx import HasMainKernel
from kernelwatt.workloads.generators import xorwow
from kernelwatt.workloads.generators.numba_states import states_of
from kernelwatt.workloads.rng.problem import Rng


def kernel_for(single: bool, by_xorwow: bool = False) -> Any:
    xorwow_uniform = xorwow.uniform_f32 if single else xorwow.uniform_f64

    @cuda.jit(cache=True)
    def generate(states: Array, values: Array) -> None:
        thread = cuda.grid(1)
        for i in range(thread, values.size, cuda.gridsize(1)):
            if by_xorwow:
                values[i] = xorwow_uniform(states, thread)
            elif single:
                values[i] = xoroshiro128p_uniform_float32(states, thread)
            else:
                values[i] = xoroshiro128p_uniform_float64(states, thread)

    return generate


KERNELS = {"f32": kernel_for(single=True), "f64": kernel_for(single=False)}
XORWOW_KERNELS = {name: kernel_for(name == "f32", by_xorwow=True) for name in KERNELS}


class NumbaCuda(Backend[Rng], HasMainKernel):
    runtime = "cuda"
    note = (
        "On the same grid as cuda. xoroshiro128+, seeded on the host, unless generator is xorwow:"
        " then XORWOW as cuRAND has it, but seeded by a hash (Philox) and not by skipping ahead."
    )
    outputs = ("values",)

    @property
    def main_kernel(self) -> Any:
        kernels = XORWOW_KERNELS if self.problem.generator == "xorwow" else KERNELS
        return kernels[self.problem.precision]

    def footprint(self) -> int:
        threads = self.device.stride_grid(self.problem.n).size
        return (
            self.problem.output_bytes + threads * states_of(self.problem.generator).BYTES_A_THREAD
        )

    def allocate(self) -> None:
        self.grid = self.device.stride_grid(self.problem.n)
        self.states = states_of(self.problem.generator)(self.grid.size)
        self.values = cuda.device_array(self.problem.n, self.problem.dtype)

    def seed(self) -> None:
        self.states.seed(self.problem.seed)

    def restore(self) -> None:
        self.states.rewind(self.problem.seed)

    def run(self) -> None:
        self.main_kernel[self.grid](self.states.array, self.values)
