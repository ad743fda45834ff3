"""The reference that gives the correct final grid, from a plain kernel at one byte per cell."""

from pathlib import Path

import numpy as np

from kernelwatt.api.problem import Array
from kernelwatt.api.runtime import BLOCK_THREADS, Runtime
from kernelwatt.workloads.life import _bits
from kernelwatt.workloads.life._rule import Rule

BAND_CELLS = 2**26


def evolved(start: Array, width: int, rule: Rule, steps: int, device: Runtime) -> Array:
    """Return the grid `start` after `steps` generations. Both grids are bit-packed.

    To limit the memory, one band of rows is evolved at a time. A cell can only be influenced from
    `steps` rows away, so a halo of that many rows on each side makes a band exact.
    """
    # The next state, indexed by a cell's state and by the live cells in its 3 × 3 block.
    fates = np.zeros((2, 10), np.uint8)
    fates[0, list(rule.birth)] = 1
    fates[1, [count + 1 for count in rule.survival]] = 1
    height, end = len(start), np.empty_like(start)
    rows = max(BAND_CELLS // width, 8 * steps, 1)
    margin = steps if rows < height else 0
    for top in range(0, height, rows):
        bottom = min(top + rows, height)
        band = _bits.unpack(start[np.arange(top - margin, bottom + margin) % height], width)
        band = _evolve(band, fates.ravel(), steps, device)
        end[top:bottom] = _bits.pack(band[margin : margin + bottom - top])
    return end


def _evolve(cells: Array, fates: Array, steps: int, device: Runtime) -> Array:
    kernel = device.kernel(Path(__file__).with_name("_reference.cu"), "generation")
    if kernel is None:
        from kernelwatt.workloads.life._reference_cpu import generation  # slow, so imported late

        spare = np.empty_like(cells)
        for _ in range(steps):
            generation(cells, spare, fates)
            cells, spare = spare, cells
        return cells
    height, width = map(np.int32, cells.shape)
    blocks = int(height), -(-int(width) // BLOCK_THREADS)
    cells, fates = device.view(cells), device.view(fates)
    spare = cells.copy()
    for _ in range(steps):
        kernel(blocks, (BLOCK_THREADS,), (cells, spare, fates, width, height))
        cells, spare = spare, cells
    return device.fetch(cells)
