"""Eager PyTorch: layer by layer, in batches that fit a small GPU."""

import torch

from kernelwatt.api.backend import Backend
from kernelwatt.api.problem import Demand
from kernelwatt.workloads.slab.problem import Slab, Tally, batches

DEVICE = "cuda"
DTYPES = {"f32": torch.float32, "f64": torch.float64}
BATCH = 2**26


class Torch(Backend[Slab]):
    runtime = "cuda"
    note = (
        "Philox4x32-10, through torch.rand, without torch.compile. After each layer the host waits"
        " for the number of survivors, and the kernel time includes that wait."
    )
    outputs = ("counts", "depth")

    def footprint(self) -> int:
        real = int(DTYPES[self.problem.precision].itemsize)
        return min(self.problem.n, BATCH) * (4 * real + 16)

    def demand(self) -> Demand:
        """Include temporary arrays. To sum booleans, PyTorch first copies them to int64."""
        draws = self.problem.n * self.problem.draws_per_particle().mean
        real = int(DTYPES[self.problem.precision].itemsize)
        return Demand(draws * (5 * real + 10), draws * (4 * real + 9), flops=5 * draws)

    def allocate(self) -> None:
        self.counts = torch.empty(2, dtype=torch.int64, device=DEVICE)
        self.depth = torch.empty((), dtype=torch.float64, device=DEVICE)

    def seed(self) -> None:
        self.generator = torch.Generator(DEVICE).manual_seed(self.problem.seed)

    def run(self) -> None:
        slab, dtype = self.problem, DTYPES[self.problem.precision]
        self.depth.zero_()
        alive, draws = slab.n, 0
        for _ in range(slab.layers):
            draws += alive
            absorbed_here = 0
            for size in batches(alive, BATCH):
                u = torch.rand(size, generator=self.generator, dtype=dtype, device=DEVICE)
                distance = u.log_().div_(-slab.opacity)
                absorbed = distance < slab.thickness  # u = 0 gives infinity, so it survives
                self.depth += torch.where(absorbed, distance, 0).sum()
                absorbed_here += absorbed.sum()
            alive -= int(absorbed_here)
        self.counts[0], self.counts[1] = alive, draws

    def download(self) -> Tally:
        transmitted, draws = self.counts.tolist()
        return Tally(transmitted, draws, self.depth.item())
