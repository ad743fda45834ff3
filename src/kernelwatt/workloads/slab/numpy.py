"""NumPy array code: layer by layer, in batches that fit in the CPU's cache."""

import numpy as np

from kernelwatt.api.backend import Backend
from kernelwatt.workloads.slab.problem import Slab, Tally, batches

BATCH = 2**15


class Numpy(Backend[Slab]):
    note = "PCG64, on one thread."
    outputs = ("counts", "depth")

    def allocate(self) -> None:
        self.counts = np.empty(2, np.int64)
        self.depth = np.empty(1)

    def seed(self) -> None:
        self.generator = np.random.default_rng(self.problem.seed)

    def run(self) -> None:
        slab = self.problem
        alive, draws, depth = slab.n, 0, 0.0
        for _ in range(slab.layers):
            draws += alive
            for size in batches(alive, BATCH):
                u = 1 - self.generator.random(size, slab.dtype)  # never 0
                distance = np.log(u) / -slab.opacity
                absorbed = distance < slab.thickness
                alive -= int(np.count_nonzero(absorbed))
                depth += float((distance * absorbed).sum())
        self.counts[:] = alive, draws
        self.depth[0] = depth

    def download(self) -> Tally:
        return Tally(self.counts[0], self.counts[1], self.depth[0])
