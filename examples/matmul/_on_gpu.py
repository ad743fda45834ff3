"""The base class of the GPU backends. A file whose name starts with _ is never a backend."""

from kernelwatt import Backend

from .problem import Matmul


class GpuBackend(Backend[Matmul]):
    runtime = "cuda"
    outputs = ("c",)
    must_restore = False  # a run does not change A or B

    def footprint(self) -> int:
        return 3 * self.problem.output_bytes
