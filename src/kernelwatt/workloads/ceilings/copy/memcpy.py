"""The driver's cudaMemcpyAsync."""

from kernelwatt.workloads.ceilings.copy._buffers import Buffers


class Memcpy(Buffers):
    runtime = "cuda"

    def run(self) -> None:
        self.words.data.copy_from_device_async(self.source.data, self.source.nbytes)
