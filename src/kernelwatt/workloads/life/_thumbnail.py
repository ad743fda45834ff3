"""A PNG thumbnail of a bit-packed grid, which is stored in the cell's record."""

import base64
import io
from typing import Any

import numpy as np
from PIL import Image

from kernelwatt.api.problem import Array
from kernelwatt.workloads.life import _bits

MAX_PIXELS, MARGIN = 256, 8


def of_corner(packed: Array, width: int) -> dict[str, Any]:
    """Draw the top left corner at one pixel per cell. A random grid, scaled down, would be grey."""
    return _draw(packed, 0, 0, min(width, MAX_PIXELS), min(len(packed), MAX_PIXELS))


def of_live_cells(packed: Array, width: int) -> dict[str, Any]:
    """Draw the bounding box of the live cells, with a margin."""
    rows = np.flatnonzero(packed.any(axis=1))
    if not rows.size:
        return of_corner(packed, width)
    columns = np.flatnonzero(_bits.unpack(np.bitwise_or.reduce(packed, keepdims=True), width))
    left, top = max(int(columns[0]) - MARGIN, 0), max(int(rows[0]) - MARGIN, 0)
    right = min(int(columns[-1]) + 1 + MARGIN, width)
    bottom = min(int(rows[-1]) + 1 + MARGIN, len(packed))
    return _draw(packed, left, top, right - left, bottom - top)


def _draw(packed: Array, left: int, top: int, width: int, height: int) -> dict[str, Any]:
    """Draw a region, scaled down to fit. A pixel is black if any of its cells is alive."""
    scale = -(-max(width, height) // MAX_PIXELS)
    rows = np.bitwise_or.reduceat(packed[top : top + height], np.arange(0, height, scale))
    cells = _bits.unpack(rows, left + width)[:, left:]
    pixels = np.maximum.reduceat(cells, np.arange(0, width, scale), axis=1)
    png = io.BytesIO()
    Image.fromarray(pixels == 0).save(png, "png")
    place = {"left": left, "top": top, "width": width, "height": height, "scale": scale}
    return {**place, "png": base64.b64encode(png.getvalue()).decode()}
