"""The peak-flop/s problem: multiply-adds on the ordinary floating-point units, not tensor cores."""

from dataclasses import dataclass

import numpy as np

from kernelwatt.api.problem import Array, Demand, Problem, Verdict

STEPS = 2048


@dataclass(frozen=True)
class Fma(Problem):
    """Count to STEPS in each of n registers, by repeating x = x × 1 + 1.

    The ones are run-time arguments, so the compiler cannot simplify the loop.
    """

    unit = "flop"

    @property
    def output_bytes(self) -> int:
        return self.n * int(np.dtype(self.dtype).itemsize)

    @property
    def work(self) -> int:
        return 2 * STEPS * self.n

    @property
    def demand(self) -> Demand:
        return Demand(written_bytes=self.output_bytes, flops=self.work)

    def check(self, result: Array) -> Verdict:
        right = float(result.min()) == float(result.max()) == STEPS
        return Verdict({}, [] if right else [f"some registers did not count to {STEPS}"])
