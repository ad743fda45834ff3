"""Write with a CUDA kernel in which each thread does one 16-byte store."""

import cupy as cp

from kernelwatt.api.backend import Backend
from kernelwatt.api.runtime import Grid
from kernelwatt.workloads.ceilings.write.problem import WORD, Write

store = cp.RawKernel(
    """extern "C" __global__ void store(uint4* packets, long long count, unsigned word) {
        const long long i = (long long)blockIdx.x * blockDim.x + threadIdx.x;
        if (i < count) packets[i] = make_uint4(word, word, word, word);
    }""",
    "store",
)


class Store(Backend[Write]):
    runtime = "cuda"
    outputs = ("words",)
    grid: Grid

    def allocate(self) -> None:
        self.grid = Grid.covering(self.problem.n // 4)
        self.words = self.device.malloc(self.problem.n, self.problem.dtype)

    def run(self) -> None:
        arguments = self.words, cp.int64(self.problem.n // 4), cp.uint32(WORD)
        store((self.grid.blocks,), (self.grid.threads,), arguments)
