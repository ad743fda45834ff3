"""A scene: a box of voxels, the medium in each of them, and a source of light."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from kernelwatt.api.problem import Array

LIGHT_MM_PER_NS = 299.792458
SOURCES = ("pencil", "disk", "isotropic", "emission")

Vector = tuple[float, float, float]


class Medium(NamedTuple):
    """The optical properties of a material."""

    mua: float
    """The absorption coefficient, per mm."""
    mus: float
    """The scattering coefficient, per mm."""
    g: float
    """The Henyey-Greenstein asymmetry, from −1 to 1."""
    n: float
    """The refractive index."""


OUTSIDE = Medium(0, 0, 1, 1)


class Source(NamedTuple):
    """Where photons start. Lengths are in voxels, and positions count from the box's corner.

    A photon starts in the voxel whose indices are its coordinates rounded down. On a far face of
    the box, it starts 2^−24 voxels inside.
    """

    kind: str
    """One of SOURCES."""
    position: Vector = (0, 0, 0)
    """The start of a pencil beam, the centre of a disk, or the point of an isotropic source."""
    direction: Vector = (0, 0, 1)
    """The unit vector along a pencil beam, or along a disk's beam and normal."""
    radius: float = 0
    """The radius of a disk."""
    emitters: tuple[int, ...] = ()
    """For emission, the media whose voxels emit, as indices into the scene's `media`."""


@dataclass(frozen=True, eq=False)
class Scene:
    """Everything that decides where a photon goes."""

    labels: Array
    """Each voxel's index into `media`, from 1 to 255, as uint8 in C order with the axes x, y, z."""
    media: tuple[Medium, ...]
    """OUTSIDE, followed by the media that the voxels use."""
    voxel_mm: float
    gate_ns: float
    """The time at which a photon expires, or infinity."""
    reflects: bool
    """Whether Fresnel's law applies where the refractive index changes."""
    source: Source

    @cached_property
    def emitting_voxels(self) -> Array:
        """The flat index of each voxel that emits. It is empty unless the source is emission."""
        emits = np.isin(np.arange(len(self.media)), self.source.emitters)
        return np.flatnonzero(emits[self.labels] if emits.any() else []).astype(np.int32)
