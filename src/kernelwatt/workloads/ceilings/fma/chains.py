"""Measure a GPU's peak flop/s with eight independent chains of fused multiply-adds per thread."""

import cupy as cp

from kernelwatt.api.backend import Backend
from kernelwatt.api.runtime import Grid
from kernelwatt.workloads.ceilings.fma.problem import STEPS, Fma

CHAINS = 8
SOURCE = """
extern "C" __global__ void count(Real* counts, long long threads, Real factor, Real term) {
    const long long i = (long long)blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= threads) return;
    Real x[CHAINS];
    for (int k = 0; k < CHAINS; ++k) x[k] = k;  // equal chains would be merged
#pragma unroll 64
    for (int step = 0; step < STEPS; ++step)
        for (int k = 0; k < CHAINS; ++k) x[k] = fma(x[k], factor, term);
    for (int k = 0; k < CHAINS; ++k) counts[i + k * threads] = x[k] - k;
}"""
KERNELS = {
    precision: cp.RawKernel(
        SOURCE, "count", options=(f"-DReal={real}", f"-DCHAINS={CHAINS}", f"-DSTEPS={STEPS}")
    )
    for precision, real in (("f32", "float"), ("f64", "double"))
}


class Chains(Backend[Fma]):
    runtime = "cuda"
    outputs = ("counts",)
    grid: Grid

    def allocate(self) -> None:
        self.grid = Grid.covering(self.problem.n // CHAINS)
        self.counts = self.device.malloc(self.problem.n, self.problem.dtype)

    def run(self) -> None:
        one = self.problem.dtype(1)
        arguments = self.counts, cp.int64(self.problem.n // CHAINS), one, one
        KERNELS[self.problem.precision]((self.grid.blocks,), (self.grid.threads,), arguments)
