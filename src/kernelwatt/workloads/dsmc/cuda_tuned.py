"""Tuned CUDA C: one kernel per step, which reads and writes each particle once.

The particles are stored by brick: a group of grid cells that one thread block processes.
"""

from functools import cached_property

import numpy as np

from kernelwatt.api.backend import Backend
from kernelwatt.api.problem import Array
from kernelwatt.api.runtime import Grid
from kernelwatt.workloads.dsmc._bricks import COUNT_WORDS, THREADS, Bricks, plan_bricks
from kernelwatt.workloads.dsmc._layout import MAX_PARTICLES, TALLIES, Result
from kernelwatt.workloads.dsmc.problem import Dsmc


class CudaTuned(Backend[Dsmc]):
    runtime = "cuda"
    note = (
        "Particles are stored by brick, a small box of cells. In one pass, a block collides a"
        " brick's particles (in shared memory if they fit) and moves them. Rotational energy is"
        " drawn without a rejection loop. In f32 that draw and all probabilities use the hardware's"
        " approximate power function. It uses the cuda backend's generator."
    )
    outputs = ("tallies",)
    largest_n = MAX_PARTICLES
    must_restore = False

    @cached_property
    def bricks(self) -> Bricks:
        return plan_bricks(self.problem)

    def footprint(self) -> int:
        p = self.problem
        brick_bytes = self.bricks.capacity * p.columns * p.real_bytes + 4 * COUNT_WORDS
        return p.output_bytes + 2 * self.bricks.total * brick_bytes + p.tally_bytes

    def allocate(self) -> None:
        p, bricks, malloc = self.problem, self.bricks, self.device.malloc
        self.grid = Grid(bricks.total, THREADS[p.precision])
        self.start = malloc(p.start.shape, p.dtype)
        self.stores = [
            (
                malloc((bricks.total, bricks.capacity, p.columns), p.dtype),
                malloc((bricks.total, COUNT_WORDS), "int32"),
            )
            for _ in ("even", "odd")
        ]
        self.tallies, self.overflowed = malloc((p.steps, TALLIES), "float64"), malloc(1, "int32")

    def upload(self) -> None:
        self.device.copy(self.start, self.problem.start)

    def run(self) -> None:
        p = self.problem
        arrays = self.start, *self.stores[0], *self.stores[1], self.tallies, self.overflowed
        plans = np.array(p.model, float), np.array(self.bricks.as_integers(), np.int32)
        self.device.call("run", *arrays, p.n, p.columns, p.steps, p.seed, *plans)

    def download(self) -> Result:
        fetch, capacity = self.device.fetch, self.bricks.capacity
        if fetch(self.overflowed)[0]:
            raise RuntimeError("a brick or a cell overflowed: the gas is not uniform")
        particles, counts = self.stores[self.problem.steps % 2]

        def by_row(stored: Array) -> Array:
            """Copy the bricks to the host, and return their particles without the unused slots.

            The rows are compacted in place, to avoid a second copy.
            """
            rows: Array = fetch(stored).reshape(-1, self.problem.columns)
            end = 0
            for brick, count in enumerate(fetch(counts)[:, 0].tolist()):
                rows[end : end + count] = rows[brick * capacity : brick * capacity + count]
                end += count
            return rows[:end]

        return Result(fetch(self.tallies), particles, by_row)
