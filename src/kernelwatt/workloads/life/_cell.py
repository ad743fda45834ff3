"""The update of one cell, as a plain function that Numba can compile for the CPU or the GPU."""

from typing import Any

from kernelwatt.api.problem import Array


def next_state(cells: Array, y: int, x: int, fates: int) -> Any:
    """Return the next state of the cell at (y, x) on a torus.

    `fates` is the rule as a bit table: bit 9 × state + live neighbours is a cell's next state.
    """
    height, width = cells.shape
    up, down = y - 1 if y > 0 else height - 1, y + 1 if y + 1 < height else 0
    left, right = x - 1 if x > 0 else width - 1, x + 1 if x + 1 < width else 0
    neighbours = cells[up, left] + cells[up, x] + cells[up, right]
    neighbours += cells[y, left] + cells[y, right]
    neighbours += cells[down, left] + cells[down, x] + cells[down, right]
    return fates >> (9 * int(cells[y, x]) + int(neighbours)) & 1
