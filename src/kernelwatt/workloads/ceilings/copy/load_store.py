"""Copy with a CUDA kernel in which each thread does one 16-byte load and one 16-byte store."""

import cupy as cp

from kernelwatt.api.runtime import Grid
from kernelwatt.workloads.ceilings.copy._buffers import CopyBackend

move = cp.RawKernel(
    """extern "C" __global__ void move(uint4* to, const uint4* from, long long count) {
        const long long i = (long long)blockIdx.x * blockDim.x + threadIdx.x;
        if (i < count) to[i] = from[i];
    }""",
    "move",
)


class LoadStore(CopyBackend):
    runtime = "cuda"

    def run(self) -> None:
        packets = self.problem.n // 4
        self.grid = Grid.covering(packets)
        arguments = self.words, self.source, cp.int64(packets)
        move((self.grid.blocks,), (self.grid.threads,), arguments)
