"""A scene as the kernels take it: in the problem's precision, with all lengths in voxels."""

from typing import Any, NamedTuple

import numpy as np

from kernelwatt.api.problem import Array
from kernelwatt.workloads.voxel._scene import LIGHT_MM_PER_NS, SOURCES, Scene

PENCIL, DISK, ISOTROPIC, EMISSION = map(SOURCES.index, ("pencil", "disk", "isotropic", "emission"))
TOTALS = ABSORBED, ESCAPED, EXPIRED = range(3)
"""The places of the three sums of weight in a backend's `totals`."""


class Setup(NamedTuple):
    """All of a scene but its arrays, in the order of `Setup` in _photon.cuh.

    It is flat, because Numba cannot pass nested tuples to a parallel loop.
    """

    nx: Any
    ny: Any
    nz: Any
    source: Any
    """PENCIL, DISK, ISOTROPIC or EMISSION."""
    emitters: Any
    """The number of voxels that emit."""
    reflects: Any
    gate: Any
    """How far light travels in vacuum until the gate closes."""
    radius: Any
    x: Any
    """With y and z, the source's position."""
    y: Any
    z: Any
    dx: Any
    """With dy and dz, the source's direction."""
    dy: Any
    dz: Any

    @classmethod
    def of(cls, scene: Scene, real: Any) -> "Setup":
        """Return the scene's setup, with int32 for integers and `real` for other numbers."""
        source, emitters = scene.source, len(scene.emitting_voxels)
        integers = *scene.labels.shape, SOURCES.index(source.kind), emitters, scene.reflects
        gate = min(scene.gate_ns * LIGHT_MM_PER_NS / scene.voxel_mm, 1e30)
        reals = gate, source.radius, *source.position, *source.direction
        return cls(*map(np.int32, integers), *map(real, reals))

    def as_struct(self) -> Array:
        """Return the bytes of the C struct, whose members need no padding."""
        return np.frombuffer(b"".join(field.tobytes() for field in self), np.uint8)


def media_table(scene: Scene, real: Any) -> Array:
    """Return a row for each medium: absorption and scattering per voxel, g and the index."""
    return (np.array(scene.media, float) * [scene.voxel_mm, scene.voxel_mm, 1, 1]).astype(real)


def scene_bytes(scene: Scene) -> int:
    """Return the memory that a scene's labels and its list of emitting voxels take."""
    return int(scene.labels.nbytes + scene.emitting_voxels.nbytes)
