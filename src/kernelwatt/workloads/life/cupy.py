"""CuPy array code."""

import cupy as cp

from kernelwatt.workloads.life._arrays import ArrayBackend


class Cupy(ArrayBackend):
    runtime = "cuda"
    note = (
        "The numpy backend's code: one byte per cell, with neighbours counted by summing rolled"
        " arrays."
    )

    def allocate(self) -> None:
        self.start, self.cells = (cp.empty(self.problem.shape, cp.uint8) for _ in range(2))

    def upload(self) -> None:
        self.start.set(self.problem.start_bytes)
