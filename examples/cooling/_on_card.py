"""The base class of the GPU backends. A file whose name starts with _ is never a backend."""

from kernelwatt import Backend

from .problem import Cooling


class GpuBackend(Backend[Cooling]):
    runtime = "cuda"
    outputs = ("end",)
    must_restore = False  # a run does not change `start`

    def footprint(self) -> int:
        return 2 * self.problem.output_bytes
