"""A slice of the map and its profile with depth, which are stored in the cell's record."""

import base64
import io

import numpy as np
from PIL import Image

from kernelwatt.api.problem import Array
from kernelwatt.records.schema import Curve, MapSlice, Picture
from kernelwatt.workloads.voxel._colours import DECADES, LEVELS, PALETTE
from kernelwatt.workloads.voxel._scene import Scene

MAX_PIXELS, MAX_DEPTHS = 100, 64


def depth_profile(deposits: Array, scene: Scene, n: int) -> Curve:
    """Return the fraction of the n photons' weight that is absorbed per mm of z."""
    starts, counts = _bins(deposits.shape[2], -(-deposits.shape[2] // MAX_DEPTHS))
    absorbed = np.add.reduceat(deposits.sum(axis=(0, 1), dtype=float), starts) / n
    return Curve(
        name="absorbed fraction",
        unit="1/mm",
        times_s=[],
        depths_mm=_rounded((starts + counts / 2) * scene.voxel_mm),
        measured=_rounded(absorbed / (counts * scene.voxel_mm)),
        theory=[],
    )


def slice_picture(deposits: Array, scene: Scene, n: int) -> Picture:
    """Draw a plane through the source, with z downwards. A pixel shows its voxels' mean."""
    normal, index = _plane(deposits, scene)
    plane = np.asarray(deposits[index] if normal == 0 else deposits[:, index], float).T
    height, width = plane.shape
    scale = -(-max(width, height) // MAX_PIXELS)
    (rows, heights), (columns, widths) = _bins(height, scale), _bins(width, scale)
    sums = np.add.reduceat(np.add.reduceat(plane, rows), columns, axis=1)
    density = sums / np.outer(heights, widths) / (n * scene.voxel_mm**3)
    peak = max(float(density.max()), 0)
    steps = peak * np.logspace(-DECADES, 0, LEVELS, endpoint=False)
    image = Image.fromarray(np.searchsorted(steps, density).astype(np.uint8))
    image.putpalette(PALETTE)
    image.save(png := io.BytesIO(), "png", optimize=True)
    return Picture(
        left=0,
        top=0,
        width=width,
        height=height,
        scale=scale,
        png=base64.b64encode(png.getvalue()).decode(),
        slice=MapSlice(
            normal="xy"[normal],
            index=index,
            voxel_mm=float(scene.voxel_mm),
            peak_per_mm3=peak,
            decades=DECADES,
        ),
    )


def _plane(deposits: Array, scene: Scene) -> tuple[int, int]:
    """Return the axis that the plane is normal to, and the plane's index along it.

    It is the y-z plane, unless a beam leans more towards x or, failing that, the box is longer in
    x. For emission, which has no one position, it is the plane that absorbs the most.
    """
    (x, y, _), (along_x, along_y, _) = deposits.shape, scene.source.direction
    normal = int((abs(along_x), x) > (abs(along_y), y))
    if scene.source.kind == "emission":
        return normal, int(deposits.sum(axis=(1 - normal, 2)).argmax())
    return normal, min(int(scene.source.position[normal]), deposits.shape[normal] - 1)


def _bins(length: int, size: int) -> tuple[Array, Array]:
    """Return the first index and the length of each bin. The last bin may be short."""
    starts = np.arange(0, length, size)
    return starts, np.diff(starts, append=length)


def _rounded(values: Array) -> list[float]:
    return [float(f"{value:.6g}") for value in values]
