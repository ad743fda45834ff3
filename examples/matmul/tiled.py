"""A kernel with tunables. tune.yaml searches them, and each becomes a macro of tiled.cu."""

from ._on_gpu import GpuBackend


class Tiled(GpuBackend):
    note = "Tiles of A and B in shared memory, and a small tile of C in each thread's registers."
    tunables = {
        "block_x": [16, 8, 32],
        "block_y": [16, 4, 8, 32],
        "columns": [2, 1, 4, 8],
        "rows": [2, 4, 8],
        "depth": [16, 8, 32],
    }
    restrictions = [
        "block_x * block_y >= 64",
        "block_x * block_y * rows * columns <= 16384",  # or the sums would not fit in registers
    ]

    def allocate(self) -> None:
        shape = self.problem.n, self.problem.n
        self.a, self.b, self.c = (self.device.malloc(shape, self.problem.dtype) for _ in range(3))

    def upload(self) -> None:
        self.device.copy(self.a, self.problem.factors[0])
        self.device.copy(self.b, self.problem.factors[1])

    def run(self) -> None:
        self.device.call("multiply", self.a, self.b, self.c, self.problem.n)
