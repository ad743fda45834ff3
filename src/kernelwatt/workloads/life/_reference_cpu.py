"""One generation of the check's reference, on the CPU. It shares no code with any backend."""

import numba
import numpy as np

from kernelwatt.api.problem import Array


@numba.njit(cache=True)
def generation(before: Array, after: Array, fates: Array) -> None:
    height, width = before.shape
    columns = np.empty(width + 2, np.uint8)
    for row in range(height):
        above, here, below = before[(row - 1) % height], before[row], before[(row + 1) % height]
        for c in range(width):
            columns[c + 1] = above[c] + here[c] + below[c]
        columns[0], columns[width + 1] = columns[width], columns[1]
        for c in range(width):
            block = columns[c] + columns[c + 1] + columns[c + 2]
            after[row, c] = fates[np.uint8(10 * here[c] + block)]
