"""What the backends share: a start that no run changes, and two grids that take turns."""

from collections.abc import Iterator
from typing import ClassVar

from kernelwatt.api.backend import Backend
from kernelwatt.api.problem import Array
from kernelwatt.workloads.life.problem import Board, Life


class Grids(Backend[Life]):
    outputs: ClassVar[tuple[str, ...]] = ("cells", "spare")
    must_restore = False
    start: Array
    cells: Array
    spare: Array

    def footprint(self) -> int:
        return 3 * self.problem.height * self.problem.width

    def turns(self) -> Iterator[tuple[Array, Array]]:
        """The grid to read and the one to write in each generation. The last writes `cells`."""
        before = self.start
        for left in range(self.problem.generations, 0, -1):
            after = self.cells if left % 2 else self.spare
            yield before, after
            before = after

    def download(self) -> Board:
        return Board(self.device.view(self.cells), self.device)
