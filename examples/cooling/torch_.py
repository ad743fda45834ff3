import torch

from kernelwatt import Demand

from ._on_card import GpuBackend
from .problem import GAIN, KEEP


class Torch(GpuBackend):
    note = "Eager PyTorch: two kernels in each step."

    def demand(self) -> Demand:
        moved = 2 * self.problem.steps * self.problem.output_bytes
        return Demand(moved, moved, flops=2 * self.problem.work)

    def allocate(self) -> None:
        self.start = torch.empty_like(torch.from_numpy(self.problem.start), device="cuda")
        self.end = torch.empty_like(self.start)

    def upload(self) -> None:
        self.start.copy_(torch.from_numpy(self.problem.start))

    def run(self) -> None:
        before = self.start
        for _ in range(self.problem.steps):
            before = torch.mul(before, KEEP, out=self.end).add_(GAIN)
