"""The coarse regions of the box, in which the check compares a map with the reference."""

import numpy as np

from kernelwatt.api.problem import Array

REGIONS_PER_AXIS = 4


def region_indices(voxels: int) -> Array:
    """Return the region of each of an axis's voxels. For 6 voxels, that is 0, 0, 1, 2, 2, 3."""
    return np.arange(voxels) * REGIONS_PER_AXIS // voxels


def region_sums(deposits: Array) -> Array:
    """Return a map's sum in each region, in f64. A region with no voxel has the sum 0."""
    sums = np.zeros((REGIONS_PER_AXIS,) * 3)
    for region in np.ndindex(sums.shape):
        sums[region] = deposits[region_slices(region, deposits.shape)].sum(dtype=np.float64)
    return sums


def region_slices(region: tuple[int, ...], shape: tuple[int, ...]) -> tuple[slice, ...]:
    """Return the ranges of x, y and z that a region covers in a box of this shape."""
    return tuple(
        slice(*(-(-k * voxels // REGIONS_PER_AXIS) for k in (index, index + 1)))
        for index, voxels in zip(region, shape, strict=True)
    )
