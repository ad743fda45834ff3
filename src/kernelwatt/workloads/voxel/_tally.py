"""What a backend of voxel returns."""

from typing import NamedTuple

from kernelwatt.api.problem import Array


class Tally(NamedTuple):
    """Where the photons' weight went. Each photon starts with a weight of 1."""

    deposits: Array
    """The map: the weight absorbed in each voxel, as a NumPy array with the axes x, y, z."""
    absorbed: float
    """The weight that the photons lost, summed apart from the map."""
    escaped: float
    expired: float | None
    """The weight left when the gate closed, or None if the backend counts it as escaped."""
