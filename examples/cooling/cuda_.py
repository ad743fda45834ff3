"""kernelwatt builds the .cu file of the same name, and `device.call` runs its ENTRY functions."""

from ._on_card import GpuBackend
from .problem import GAIN, KEEP


class Cuda(GpuBackend):
    note = "CUDA C, with several cups for each thread."
    # The first values are the defaults. `tune: time` in a study searches all the combinations.
    tunables = {"block": [256, 32, 64, 128, 512, 1024], "items": [4, 1, 2, 8, 16]}
    block: int
    items: int

    def allocate(self) -> None:
        self.start = self.device.malloc(self.problem.n, self.problem.dtype)
        self.end = self.device.malloc(self.problem.n, self.problem.dtype)

    def upload(self) -> None:
        self.device.copy(self.start, self.problem.start)

    def run(self) -> None:
        n, steps = self.problem.n, self.problem.steps
        blocks = -(-n // (self.block * self.items))
        self.device.call("run", blocks, self.block, self.start, self.end, n, steps, KEEP, GAIN)
