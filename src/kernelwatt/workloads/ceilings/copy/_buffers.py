"""The base class of the copy-bandwidth backends."""

from kernelwatt.api.backend import Backend
from kernelwatt.workloads.ceilings.copy.problem import Copy
from kernelwatt.workloads.ceilings.write.problem import WORD


class CopyBackend(Backend[Copy]):
    """A backend that copies `source`, which is filled with a known word, into `words`."""

    outputs = ("words",)
    must_restore = False

    def footprint(self) -> int:
        return self.problem.work

    def allocate(self) -> None:
        self.source = self.device.malloc(self.problem.n, self.problem.dtype)
        self.words = self.device.malloc(self.problem.n, self.problem.dtype)

    def upload(self) -> None:
        self.source.fill(WORD)
