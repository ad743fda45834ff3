"""The OpenCL driver's copy of a buffer."""

from kernelwatt.workloads.ceilings.copy._buffers import Buffers


class OpenclCopy(Buffers):
    runtime = "opencl"

    def run(self) -> None:
        self.device.copy(self.words, self.source)
