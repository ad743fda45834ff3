"""Life in array code. NumPy's functions dispatch CuPy arrays to CuPy, so it serves both."""

import numpy as np

from kernelwatt.api.problem import Array, Demand
from kernelwatt.workloads.life._backend import LifeBackend
from kernelwatt.workloads.life._rule import Rule


def generation(cells: Array, rule: Rule) -> Array:
    """Return the grid after one generation. Both grids have one byte per cell."""
    columns = cells + np.roll(cells, 1, 0) + np.roll(cells, -1, 0)
    neighbours = columns + np.roll(columns, 1, 1) + np.roll(columns, -1, 1) - cells
    alive = cells.view(bool)
    after = np.zeros_like(alive)
    for count in {*rule.birth, *rule.survival}:
        lives = neighbours == count
        if count not in rule.birth:
            lives &= alive
        elif count not in rule.survival:
            lives &= ~alive
        after |= lives
    return after.view(np.uint8)


class ArrayBackend(LifeBackend):
    """The base class of the NumPy and CuPy backends."""

    outputs = ("cells",)

    def footprint(self) -> int:
        return 8 * self.problem.height * self.problem.width

    def demand(self) -> Demand:
        """Include temporary arrays: each operation in `generation` reads and writes whole grids."""
        birth, survival = (
            set(self.problem.effective_rule.birth),
            set(self.problem.effective_rule.survival),
        )
        tests, masks, inversions = (
            len(birth | survival),
            len(birth ^ survival),
            len(birth - survival),
        )
        read = 14 + 3 * tests + 2 * masks + inversions
        written = 10 + 2 * tests + masks + inversions
        return Demand(read * self.problem.work, written * self.problem.work)

    def run(self) -> None:
        cells = self.start
        for _ in range(self.problem.generations):
            cells = generation(cells, self.problem.effective_rule)
        self.cells[...] = cells
