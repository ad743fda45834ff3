"""What the ways of copying share."""

from kernelwatt.api.backend import Backend
from kernelwatt.workloads.ceilings.copy.problem import Copy
from kernelwatt.workloads.ceilings.write.problem import WORD


class Buffers(Backend[Copy]):
    outputs = ("words",)
    must_restore = False

    def footprint(self) -> int:
        return self.problem.work

    def allocate(self) -> None:
        self.source = self.device.malloc(self.problem.n, self.problem.dtype)
        self.words = self.device.malloc(self.problem.n, self.problem.dtype)

    def upload(self) -> None:
        self.source.fill(WORD)
