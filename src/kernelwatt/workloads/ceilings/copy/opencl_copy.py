"""Copy with the OpenCL driver's own buffer copy."""

from kernelwatt.workloads.ceilings.copy._buffers import CopyBackend


class OpenclCopy(CopyBackend):
    runtime = "opencl"

    def run(self) -> None:
        self.device.copy(self.words, self.source)
