import cupy as cp

from ._on_card import GpuBackend
from .problem import GAIN, KEEP

cool = cp.ElementwiseKernel(
    "T start, int64 steps, T keep, T gain",
    "T end",
    "T t = start; for (long long step = 0; step < steps; ++step) t = keep * t + gain; end = t;",
    "cool",
)


class CupyFused(GpuBackend):
    note = "All steps in one ElementwiseKernel."

    def allocate(self) -> None:
        self.start = cp.empty(self.problem.n, self.problem.dtype)
        self.end = cp.empty_like(self.start)

    def upload(self) -> None:
        self.start.set(self.problem.start)

    def run(self) -> None:
        real = self.problem.dtype
        cool(self.start, self.problem.steps, real(KEEP), real(GAIN), self.end)
