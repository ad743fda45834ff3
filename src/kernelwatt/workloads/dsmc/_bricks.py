"""How cuda_tuned cuts the box into bricks of cells that fit in a block's shared memory."""

import math
from typing import NamedTuple

from kernelwatt.workloads.dsmc.problem import Dsmc

THREADS = {"f32": 256, "f64": 128}
SHARED_BYTES = 43 * 1024
COUNT_WORDS = 32
FEWEST_CELLS = 32
"""A thread collides a cell. Where shared memory holds fewer, it is better left to the index."""
RARITY = 40
"""A brick or a cell overflows in fewer than one of e to this power steps."""


class Bricks(NamedTuple):
    """As in cuda_tuned.cu."""

    shift: tuple[int, ...]
    """A brick is 2 to these powers cells wide. The last along an axis may be partly empty."""
    across: tuple[int, ...]
    """Bricks along each axis."""
    room: int
    """Places for particles in a brick."""
    cell_room: int
    staged: int
    """Places in shared memory. A fuller brick is worked on where it lies."""

    @property
    def total(self) -> int:
        return math.prod(self.across)

    def as_integers(self) -> list[int]:
        return [*self.shift, *self.across, self.room, self.cell_room, self.staged]


def cut(p: Dsmc) -> Bricks:
    """The largest bricks of which nearly all fit. The larger, the fewer particles leave it."""
    a_cell, particle_bytes = p.n / p.cells, p.columns * p.real_bytes
    cell_room = _room(a_cell)

    def places(cells: int) -> int:
        """In shared memory, beside the index. An even number of particles is whole 16 bytes."""
        return (SHARED_BYTES - cells * (4 + 2 * cell_room)) // (2 * particle_bytes) * 2

    sizes = [2**k for k in range(THREADS[p.precision].bit_length()) if places(2**k) >= 0]
    fitting = [
        cells
        for cells in sizes
        if cells >= FEWEST_CELLS and places(cells) >= cells * a_cell + 2 * math.sqrt(cells * a_cell)
    ]
    cells = max(fitting or sizes)
    shift = tuple((cells.bit_length() + 1 - axis) // 3 for axis in range(3))
    across = tuple(-(-side >> bits) for side, bits in zip(p.box, shift, strict=True))
    return Bricks(shift, across, _room(cells * a_cell), cell_room, places(cells))


def _room(mean: float) -> int:
    """By Bernstein's inequality. It is a multiple of 4, so that bricks begin on 32 bytes."""
    most = mean + RARITY / 3 + math.sqrt(RARITY**2 / 9 + 2 * RARITY * mean)
    return 4 * math.ceil(most / 4)
