"""One CuPy ElementwiseKernel, in which each element takes some particles through every layer."""

from pathlib import Path

import cupy as cp

from kernelwatt.api.backend import Backend
from kernelwatt.workloads.slab.problem import Slab, Tally

follow = cp.ElementwiseKernel(
    "int64 particles, int64 layers, T opacity, T thickness, uint64 seed",
    "int64 alive, int64 draws, T depth",
    """
    Xoshiro generator{philox_at(i, seed)};
    long long left = particles / _ind.size() + (i < particles % _ind.size()), drawn = 0;
    double total = 0;
    for (long long layer = 0; layer < layers && left; ++layer) {
        unsigned absorbed = 0;
        T sum = 0;
        for (long long particle = 0; particle < left; ++particle) {
            const T distance = -log(generator.uniform<T>()) / opacity;
            if (distance < thickness) ++absorbed, sum += distance;
        }
        drawn += left, left -= absorbed, total += sum;
    }
    alive = left, draws = drawn, depth = total;
    """,
    "follow",
    preamble=(Path(__file__).parent / "../generators/philox.cuh").read_text()
    + (Path(__file__).parent / "../generators/xoshiro.cuh").read_text(),
    options=("--std=c++17",),
)


class CupyFused(Backend[Slab]):
    runtime = "cuda"
    note = (
        "xoshiro128+ seeded by Philox, inside an ElementwiseKernel. No random number is written to"
        " memory."
    )
    outputs = ("counts", "depth", "share_counts", "share_depth")

    def footprint(self) -> int:
        return 24 * self.device.stride_grid(self.problem.n).size

    def allocate(self) -> None:
        shares = self.device.stride_grid(self.problem.n).size
        self.share_counts = cp.empty((2, shares), cp.int64)
        self.share_depth = cp.empty(shares, self.problem.dtype)
        self.counts, self.depth = cp.empty(2, cp.int64), cp.empty((), self.problem.dtype)

    def run(self) -> None:
        slab = self.problem
        medium = slab.dtype(slab.opacity), slab.dtype(slab.thickness)
        alive, draws = self.share_counts
        follow(slab.n, slab.layers, *medium, slab.seed, alive, draws, self.share_depth)
        alive.sum(out=self.counts[0])
        draws.sum(out=self.counts[1])
        self.share_depth.sum(out=self.depth)

    def download(self) -> Tally:
        transmitted, draws = self.counts.get()
        return Tally(transmitted, draws, self.depth.item())
