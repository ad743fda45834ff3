"""One CuPy ElementwiseKernel that generates and stores, with no generator state in memory."""

from pathlib import Path

import cupy as cp

from kernelwatt.api.backend import Backend
from kernelwatt.workloads.rng.problem import Rng

generate = cp.ElementwiseKernel(
    "uint64 seed",
    "raw T values",
    """
    const Uniforms<T> numbers(philox_at(i, seed));
    for (int k = 0; k < numbers.size; ++k) {
        const long long at = i + k * (long long)_ind.size();
        if (at < values.size()) values[at] = numbers.value[k];
    }
    """,
    "generate",
    preamble=(Path(__file__).parent / "../generators/philox.cuh").read_text(),
    options=("--std=c++17",),
)


class CupyFused(Backend[Rng]):
    runtime = "cuda"
    note = "Philox4x32-10 inside an ElementwiseKernel."
    outputs = ("values",)

    def allocate(self) -> None:
        self.values = cp.empty(self.problem.n, self.problem.dtype)

    def run(self) -> None:
        generate(self.problem.seed, self.values, size=-(-self.values.nbytes // 16))
