"""Choose the size of cuda_tuned's bricks.

A brick is a box-shaped group of grid cells, such as 4 × 4 × 4, that one thread block processes. It
is sized so that its particles fit in shared memory, where that is possible.
"""

import math
from typing import NamedTuple

from kernelwatt.workloads.dsmc.problem import Dsmc

THREADS = {"f32": 256, "f64": 128}
SHARED_BYTES = 43 * 1024
COUNT_WORDS = 32
"""Each brick's particle counter is padded to this many 32-bit words, which is a cache line."""
MIN_CELLS = 32
"""The fewest cells in a brick that is sized to keep its particles in shared memory.

One thread handles each cell's collisions, so fewer cells would not fill a warp. If shared memory
cannot hold the particles of this many cells, it holds only each cell's list of particle indices,
and the particles stay in global memory.
"""
OVERFLOW_EXPONENT = 40
"""Capacities are set so that a brick or a cell overflows with probability below e^−40 per step."""


class Bricks(NamedTuple):
    """The shape and capacity of every brick. The fields match `Bricks` in cuda_tuned.cu."""

    shift: tuple[int, ...]
    """log2 of a brick's width in cells, by axis. The last brick on an axis may be partly empty."""
    across: tuple[int, ...]
    """The number of bricks along each axis."""
    capacity: int
    """The most particles that a brick can hold in global memory."""
    cell_capacity: int
    """The most particles that one cell's list of particle indices can hold."""
    shared_capacity: int
    """The most particles that fit in shared memory. A fuller brick stays in global memory."""

    @property
    def total(self) -> int:
        return math.prod(self.across)

    def as_integers(self) -> list[int]:
        """Return the fields in the order of the CUDA struct."""
        return [*self.shift, *self.across, self.capacity, self.cell_capacity, self.shared_capacity]


def plan_bricks(p: Dsmc) -> Bricks:
    """Choose the largest bricks that nearly always fit in shared memory.

    Larger bricks are faster, because fewer particles leave them in each step.
    """
    per_cell, particle_bytes = p.n / p.cells, p.columns * p.real_bytes
    cell_capacity = _capacity_for(per_cell)

    def shared_slots(cells: int) -> int:
        """Return how many particles fit in shared memory beside the index lists of `cells` cells.

        The number is even, so that the particles fill a whole number of 16-byte copies.
        """
        return (SHARED_BYTES - cells * (4 + 2 * cell_capacity)) // (2 * particle_bytes) * 2

    sizes = [2**k for k in range(THREADS[p.precision].bit_length()) if shared_slots(2**k) >= 0]
    fitting = [
        cells
        for cells in sizes
        if cells >= MIN_CELLS
        and shared_slots(cells) >= cells * per_cell + 2 * math.sqrt(cells * per_cell)
    ]
    cells = max(fitting or sizes)
    shift = tuple((cells.bit_length() + 1 - axis) // 3 for axis in range(3))
    across = tuple(-(-side >> bits) for side, bits in zip(p.box, shift, strict=True))
    return Bricks(
        shift, across, _capacity_for(cells * per_cell), cell_capacity, shared_slots(cells)
    )


def _capacity_for(mean: float) -> int:
    """Return a capacity that a Poisson count with this mean almost never exceeds.

    The bound is Bernstein's inequality. It is rounded up to a multiple of 4, so that every brick
    starts on a 32-byte boundary.
    """
    bound = (
        mean
        + OVERFLOW_EXPONENT / 3
        + math.sqrt(OVERFLOW_EXPONENT**2 / 9 + 2 * OVERFLOW_EXPONENT * mean)
    )
    return 4 * math.ceil(bound / 4)
