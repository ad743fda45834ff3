"""CuPy array code: layer by layer, in batches that fit a small GPU."""

import cupy as cp

from kernelwatt.api.backend import Backend
from kernelwatt.api.problem import Demand
from kernelwatt.workloads.slab.problem import Slab, Tally, batches

BATCH = 2**26


class Cupy(Backend[Slab]):
    runtime = "cuda"
    note = (
        "XORWOW. After each layer the host waits for the number of survivors, and the kernel time"
        " includes that wait."
    )
    outputs = ("counts", "depth")

    def footprint(self) -> int:
        return 6 * min(self.problem.n, BATCH) * int(cp.dtype(self.problem.dtype).itemsize)

    def demand(self) -> Demand:
        """Include temporary arrays: each operation in `run` reads and writes whole ones."""
        draws = self.problem.n * self.problem.draws_per_particle().mean
        real = int(cp.dtype(self.problem.dtype).itemsize)
        return Demand(draws * (5 * real + 2), draws * (4 * real + 1), flops=5 * draws)

    def allocate(self) -> None:
        self.counts = cp.empty(2, cp.int64)
        self.depth = cp.empty(1)

    def seed(self) -> None:
        self.generator = cp.random.default_rng(self.problem.seed)

    def run(self) -> None:
        slab = self.problem
        self.depth.fill(0)
        alive, draws = slab.n, 0
        for _ in range(slab.layers):
            draws += alive
            absorbed_here = 0
            for size in batches(alive, BATCH):
                distance = cp.log(self.generator.random(size, slab.dtype)) / -slab.opacity
                absorbed = distance < slab.thickness  # u = 0 gives infinity, so it survives
                self.depth += cp.where(absorbed, distance, 0).sum()
                absorbed_here += absorbed.sum()
            alive -= int(absorbed_here)
        self.counts[0], self.counts[1] = alive, draws

    def download(self) -> Tally:
        transmitted, draws = self.counts.get()
        return Tally(transmitted, draws, self.depth.item())
