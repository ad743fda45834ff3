"""What the backends on a card share. A file whose name starts with _ is never a backend."""

from kernelwatt import Backend

from .problem import Cooling


class OnCard(Backend[Cooling]):
    runtime = "cuda"
    outputs = ("end",)
    must_restore = False  # a run leaves `start` as it was

    def footprint(self) -> int:
        return 2 * self.problem.output_bytes
