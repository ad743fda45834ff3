"""The dsmc workload: a gas in a periodic box. Its parameters are in _parameters.py."""

from dataclasses import dataclass, replace
from typing import Any, Self

from kernelwatt.api.problem import Demand, Verdict
from kernelwatt.workloads.dsmc._checks import check_run
from kernelwatt.workloads.dsmc._parameters import DsmcParameters


@dataclass(frozen=True)
class Dsmc(DsmcParameters):
    """Move n particles of a rarefied gas, index them by cell, and collide pairs in each cell.

    This is direct simulation Monte Carlo, and its work is counted in particle-steps.
    """

    unit = "particle-step"

    @property
    def work(self) -> int:
        return self.n * self.steps

    @property
    def output_bytes(self) -> int:
        return self.n * self.columns * self.real_bytes

    @property
    def demand(self) -> Demand:
        moved = self.output_bytes * self.steps
        return Demand(read_bytes=moved, written_bytes=moved)

    def miniature(self) -> Self:
        return replace(super().miniature(), steps=1)

    def check(self, result: Any) -> Verdict:
        return check_run(self, result)
