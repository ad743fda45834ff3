"""The ladder's last rung: one kernel a step, which reads and writes each particle once."""

from functools import cached_property

import numpy as np

from kernelwatt.api.backend import Backend
from kernelwatt.api.problem import Array
from kernelwatt.api.runtime import Grid
from kernelwatt.workloads.dsmc._bricks import COUNT_WORDS, THREADS, Bricks, cut
from kernelwatt.workloads.dsmc._layout import MOST_PARTICLES, TALLIES, Run
from kernelwatt.workloads.dsmc.problem import Dsmc


class CudaTuned(Backend[Dsmc]):
    runtime = "cuda"
    note = (
        "Particles are kept by bricks of cells. In one pass a block collides a brick, in shared"
        " memory where it fits, and moves its particles. Rotational energy is drawn with no loop."
        " In f32 that draw, and all chances, use the hardware's approximate powers. cuda's"
        " generator."
    )
    outputs = ("tallies",)
    largest_n = MOST_PARTICLES
    must_restore = False

    @cached_property
    def bricks(self) -> Bricks:
        return cut(self.problem)

    def footprint(self) -> int:
        p = self.problem
        brick_bytes = self.bricks.room * p.columns * p.real_bytes + 4 * COUNT_WORDS
        return p.output_bytes + 2 * self.bricks.total * brick_bytes + p.tally_bytes

    def allocate(self) -> None:
        p, bricks, malloc = self.problem, self.bricks, self.device.malloc
        self.grid = Grid(bricks.total, THREADS[p.precision])
        self.start = malloc(p.start.shape, p.dtype)
        self.stores = [
            (
                malloc((bricks.total, bricks.room, p.columns), p.dtype),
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

    def download(self) -> Run:
        fetch, room = self.device.fetch, self.bricks.room
        if fetch(self.overflowed)[0]:
            raise RuntimeError("a brick or a cell overflowed: the gas is not uniform")
        particles, counts = self.stores[self.problem.steps % 2]

        def by_row(stored: Array) -> Array:
            """Closes the gaps in the host's copy, as a second one would take as much again."""
            rows: Array = fetch(stored).reshape(-1, self.problem.columns)
            end = 0
            for brick, count in enumerate(fetch(counts)[:, 0].tolist()):
                rows[end : end + count] = rows[brick * room : brick * room + count]
                end += count
            return rows[:end]

        return Run(fetch(self.tallies), particles, by_row)
