"""Tuned Numba CUDA: a counter-based generator in registers, and coalesced stores."""

from typing import Any

from numba import cuda
from numpy import uint64

from kernelwatt.api.backend import Backend
from kernelwatt.api.problem import Array
from kernelwatt.api.runtime import BLOCK_THREADS, Grid
from kernelwatt.workloads.generators import bits
from kernelwatt.workloads.rng.problem import Rng

STEPS = 4
"""Philox calls per thread: enough to amortise the thread's index and key arithmetic."""

philox = cuda.jit(bits.philox, device=True)
unit_f32 = cuda.jit(bits.unit_f32, device=True)
unit_f64 = cuda.jit(bits.unit_f64, device=True)


def build_kernel(single: bool) -> Any:
    """Build the kernel for f32 (`single`) or f64."""
    width = 4 if single else 2

    @cuda.jit(cache=True)
    def generate(values: Array, seed: int) -> None:
        # Numba has no 16-byte store. To keep the stores coalesced, each of a Philox call's numbers
        # goes to a separate row of BLOCK_THREADS elements. The indices are unsigned so that Numba
        # omits its check for negative ones.
        first = uint64(cuda.blockIdx.x) * uint64(BLOCK_THREADS * STEPS)
        whole = (first + uint64(BLOCK_THREADS * STEPS)) * uint64(width) <= uint64(values.size)
        for step in range(STEPS):
            row = first + uint64(step * BLOCK_THREADS)
            a, b, c, d = philox(row + uint64(cuda.threadIdx.x), 0, seed)
            if single:
                numbers: Any = (unit_f32(a), unit_f32(b), unit_f32(c), unit_f32(d))
            else:
                numbers = (unit_f64(a, b), unit_f64(c, d))
            at = row * uint64(width) + uint64(cuda.threadIdx.x)
            if whole:
                for k in range(width):
                    values[at + uint64(k * BLOCK_THREADS)] = numbers[k]
            else:
                for k in range(width):
                    if at + uint64(k * BLOCK_THREADS) < uint64(values.size):
                        values[at + uint64(k * BLOCK_THREADS)] = numbers[k]

    return generate


KERNELS = {"f32": build_kernel(single=True), "f64": build_kernel(single=False)}


class NumbaCudaTuned(Backend[Rng]):
    runtime = "cuda"
    note = "Philox4x32-10 in registers, instead of xoroshiro128+."
    outputs = ("values",)

    def allocate(self) -> None:
        self.grid = Grid.covering(-(-self.problem.output_bytes // (16 * STEPS)))
        self.values = cuda.device_array(self.problem.n, self.problem.dtype)

    def run(self) -> None:
        KERNELS[self.problem.precision][self.grid](self.values, self.problem.seed)
