"""Copy with cudaMemcpyAsync, device to device."""

from kernelwatt.workloads.ceilings.copy._buffers import CopyBackend


class Memcpy(CopyBackend):
    runtime = "cuda"

    def run(self) -> None:
        self.words.data.copy_from_device_async(self.source.data, self.source.nbytes)
