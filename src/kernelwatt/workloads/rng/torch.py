"""PyTorch's default random number generator."""

import torch

from kernelwatt.api.backend import Backend
from kernelwatt.workloads.rng.problem import Rng

DEVICE = "cuda"
DTYPES = {"f32": torch.float32, "f64": torch.float64}


class Torch(Backend[Rng]):
    runtime = "cuda"
    note = "Philox4x32-10, through torch.rand."
    outputs = ("values",)

    def allocate(self) -> None:
        dtype = DTYPES[self.problem.precision]
        self.values = torch.empty(self.problem.n, dtype=dtype, device=DEVICE)

    def seed(self) -> None:
        self.generator = torch.Generator(DEVICE).manual_seed(self.problem.seed)

    def run(self) -> None:
        torch.rand(self.problem.n, generator=self.generator, out=self.values)
