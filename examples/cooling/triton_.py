import torch
import triton
import triton.language as tl

from ._on_card import GpuBackend
from .problem import GAIN, KEEP


@triton.jit
def cool(
    start: tl.tensor,
    end: tl.tensor,
    n: tl.tensor,
    steps: tl.tensor,
    KEEP: tl.constexpr,
    GAIN: tl.constexpr,
    BLOCK: tl.constexpr,
) -> None:
    i = tl.program_id(0).to(tl.int64) * BLOCK + tl.arange(0, BLOCK)
    t = tl.load(start + i, mask=i < n)
    for _ in range(steps):
        t = KEEP * t + GAIN
    tl.store(end + i, t, mask=i < n)


class Triton(GpuBackend):
    note = "A Triton kernel, with 1,024 cups per block."

    def allocate(self) -> None:
        self.start = torch.empty_like(torch.from_numpy(self.problem.start), device="cuda")
        self.end = torch.empty_like(self.start)

    def upload(self) -> None:
        self.start.copy_(torch.from_numpy(self.problem.start))

    def run(self) -> None:
        n, steps = self.problem.n, self.problem.steps
        cool[(triton.cdiv(n, 1024),)](self.start, self.end, n, steps, KEEP, GAIN, BLOCK=1024)
