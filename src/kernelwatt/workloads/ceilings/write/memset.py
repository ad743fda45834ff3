"""Write with cudaMemsetAsync."""

from kernelwatt.api.backend import Backend
from kernelwatt.workloads.ceilings.write.problem import BYTE, Write


class Memset(Backend[Write]):
    runtime = "cuda"
    outputs = ("words",)

    def allocate(self) -> None:
        self.words = self.device.malloc(self.problem.n, self.problem.dtype)

    def run(self) -> None:
        self.words.data.memset_async(BYTE, self.words.nbytes)
