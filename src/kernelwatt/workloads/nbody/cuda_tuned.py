"""Tuned CUDA C: each pair once."""

from kernelwatt.api.problem import Demand
from kernelwatt.api.runtime import Grid
from kernelwatt.workloads.nbody.cuda import Cuda

WARPS = 4
FLOPS_A_PAIR = 26


class CudaTuned(Cuda):
    runtime = "cuda"
    note = (
        "Each pair once, for both its bodies. Partial sums meet in atomic additions, so the last"
        " bits vary from run to run."
    )

    def demand(self) -> Demand:
        return self.problem.demand._replace(flops=FLOPS_A_PAIR * self.problem.evaluated / 2)

    def plan_launch(self) -> int:
        """Returns the bodies that a lane holds: more are faster, but make fewer warps."""
        n = self.problem.n
        held = 16 if n >= 100_000 and self.problem.precision == "f32" else 4 if n >= 6000 else 1
        tiles = -(-n // (32 * held))
        self.grid = Grid(-(-tiles // WARPS) * (tiles // 2 + 1), 32 * WARPS)
        return held
