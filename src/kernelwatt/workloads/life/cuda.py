"""Plain CUDA C: one thread per cell, and one launch per generation."""

from kernelwatt.workloads.life._launch import ThreadPerCellBackend


class Cuda(ThreadPerCellBackend):
    runtime = "cuda"
    note = "One byte and one thread per cell, in blocks of 64 × 4 threads."

    def allocate(self) -> None:
        self.plan_launch()
        arrays = (self.device.malloc(self.problem.shape, "uint8") for _ in range(3))
        self.start, self.cells, self.spare = arrays

    def upload(self) -> None:
        self.start.set(self.problem.start_bytes)

    def run(self) -> None:
        life = self.problem
        arrays = self.start, self.cells, self.spare
        sizes = life.width, life.height, life.generations
        self.device.call("run", *self.blocks, *self.block, *arrays, *sizes, life.fates)
