"""The named scenes, which are three of MCX's benchmarks."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from kernelwatt.workloads.voxel._scene import OUTSIDE, Medium, Scene, Source


def cube60() -> Scene:
    """Return a uniform cube of 60 mm, with a pencil beam near the middle of one face."""
    media = OUTSIDE, Medium(0.005, 1, 0.01, 1.37)
    return Scene(np.ones((60, 60, 60), np.uint8), media, 1, 5, False, Source("pencil", (29, 29, 0)))


def cube60b() -> Scene:
    """Return cube60 with reflection at its faces."""
    return replace(cube60(), reflects=True)


def skinvessel() -> Scene:
    """Return a cubic millimetre of skin under water, with a blood vessel along x."""
    water = Medium(3.564e-5, 1, 1, 1.37)
    blood = Medium(23.05426549, 9.398496241, 0.9, 1.37)
    dermis = Medium(0.04584957865, 35.65405549, 0.9, 1.37)
    epidermis = Medium(1.657237447, 37.59398496, 0.9, 1.37)
    media = OUTSIDE, water, blood, dermis, epidermis
    y, z = np.ogrid[:200, :200]
    regions = [z < 20, z < 32, (y - 100) ** 2 + (z - 100) ** 2 <= 20**2]
    section = np.select(
        regions, [*map(media.index, (water, epidermis, blood))], media.index(dermis)
    )
    labels = np.tile(section.astype(np.uint8), (200, 1, 1))
    return Scene(labels, media, 0.005, 50, False, Source("disk", (100, 100, 20), radius=60))


BENCHMARKS: dict[str, Callable[[], Scene]] = {
    "cube60": cube60,
    "cube60b": cube60b,
    "skinvessel": skinvessel,
}
