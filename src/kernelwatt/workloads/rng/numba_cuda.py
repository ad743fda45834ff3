"""Plain Numba CUDA: Numba's built-in generator in a grid-stride loop."""

from typing import Any

from numba import cuda
from numba.cuda.random import xoroshiro128p_uniform_float32, xoroshiro128p_uniform_float64

from kernelwatt.api.backend import Backend
from kernelwatt.api.problem import Array
from kernelwatt.runtimes.cuda.ptx import HasMainKernel
from kernelwatt.workloads.generators import xorwow
from kernelwatt.workloads.generators.numba_states import states_class
from kernelwatt.workloads.rng.problem import Rng


def build_kernel(single: bool, use_xorwow: bool = False) -> Any:
    """Build the kernel for f32 (`single`) or f64, and for xoroshiro128+ or XORWOW.

    Numba treats these closure variables as constants, so it compiles away the branches on them.
    """
    xorwow_uniform = xorwow.uniform_f32 if single else xorwow.uniform_f64

    @cuda.jit(cache=True)
    def generate(states: Array, values: Array) -> None:
        thread = cuda.grid(1)
        for i in range(thread, values.size, cuda.gridsize(1)):
            if use_xorwow:
                values[i] = xorwow_uniform(states, thread)
            elif single:
                values[i] = xoroshiro128p_uniform_float32(states, thread)
            else:
                values[i] = xoroshiro128p_uniform_float64(states, thread)

    return generate


KERNELS = {"f32": build_kernel(single=True), "f64": build_kernel(single=False)}
XORWOW_KERNELS = {name: build_kernel(name == "f32", use_xorwow=True) for name in KERNELS}


class NumbaCuda(Backend[Rng], HasMainKernel):
    runtime = "cuda"
    note = (
        "Numba's xoroshiro128+, seeded on the host, with the same launch grid as cuda. With"
        " generator set to xorwow, it uses cuRAND's XORWOW algorithm instead, seeded by a hash"
        " (Philox) rather than by skipping ahead."
    )
    outputs = ("values",)

    @property
    def main_kernel(self) -> Any:
        kernels = XORWOW_KERNELS if self.problem.generator == "xorwow" else KERNELS
        return kernels[self.problem.precision]

    def footprint(self) -> int:
        threads = self.device.stride_grid(self.problem.n).size
        return (
            self.problem.output_bytes
            + threads * states_class(self.problem.generator).BYTES_PER_THREAD
        )

    def allocate(self) -> None:
        self.grid = self.device.stride_grid(self.problem.n)
        self.states = states_class(self.problem.generator)(self.grid.size)
        self.values = cuda.device_array(self.problem.n, self.problem.dtype)

    def seed(self) -> None:
        self.states.seed(self.problem.seed)

    def restore(self) -> None:
        self.states.rewind(self.problem.seed)

    def run(self) -> None:
        self.main_kernel[self.grid](self.states.array, self.values)
