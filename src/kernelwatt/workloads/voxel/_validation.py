"""Refuse a source that misses the box, and a scene in which a photon might never end."""

import math
from collections.abc import Sequence

from kernelwatt.api.errors import BadInput
from kernelwatt.workloads.voxel._media import Media
from kernelwatt.workloads.voxel._parsers import spelled
from kernelwatt.workloads.voxel._scene import LIGHT_MM_PER_NS, OUTSIDE, Source

MAX_STEPS = 1e7
"""The most steps that a photon may need. After more, a step no longer advances an f32 clock."""
MAX_PER_VOXEL = 1e6
"""The largest coefficient times the voxel's size."""


def check_source(source: Source, shape: Sequence[int]) -> None:
    """Raise BadInput unless the whole source is in the closed box, and no beam points out of it."""
    if source.kind == "emission":
        return
    box = f"the box of {' × '.join(map(str, shape))} voxels"
    at, along = source.position, source.direction
    if not all(0 <= own <= side for own, side in zip(at, shape, strict=True)):
        fix = "a position is in voxels from the box's corner, not in mm"
        raise BadInput(f"the source at {spelled(at)} misses {box}: {fix}")
    for axis, (name, side) in enumerate(zip("xyz", shape, strict=True)):
        reach = source.radius * math.hypot(along[axis - 1], along[axis - 2])
        if not reach <= at[axis] <= side - reach:
            raise BadInput(
                f"the disk reaches from {name} = {at[axis] - reach:g} to {at[axis] + reach:g}, so"
                f" part of it misses {box}: move it inwards, or reduce its radius"
            )
        face = side if along[axis] > 0 else 0
        if source.kind != "isotropic" and along[axis] and at[axis] == face:
            raise BadInput(
                f"the beam starts on the face {name} = {face} and points out of it, so it misses"
                f" {box}: change its direction or its position"
            )


def check_coefficients(media: Media, voxel_mm: float) -> None:
    """Raise BadInput if a medium is so dense that f32 could not follow a photon in one voxel."""
    for label, medium in media.items():
        for name, value in (("mua", medium.mua), ("mus", medium.mus)):
            if value * voxel_mm > MAX_PER_VOXEL:
                raise BadInput(
                    f"label {label} has {name} = {value:g} per mm, which is over"
                    f" {MAX_PER_VOXEL:g} per voxel of {voxel_mm:g} mm: check the units of both"
                )


def check_photons_end(
    media: Media, shape: Sequence[int], voxel_mm: float, gate_ns: float, reflects: bool
) -> None:
    """Raise BadInput unless the gate or the box's faces end a photon within about MAX_STEPS.

    A step ends at a scattering event or a voxel's face. Losing its weight never ends a photon.
    """
    mus = max(medium.mus for medium in media.values())
    steps_per_mm = mus + math.sqrt(3) / voxel_mm
    steps_per_ns = steps_per_mm * LIGHT_MM_PER_NS / min(medium.n for medium in media.values())
    if steps_per_ns * gate_ns <= MAX_STEPS:
        return
    if reflects and any(medium.n != OUTSIDE.n for medium in media.values()):
        cause, other_fix = "total internal reflection can trap it in the box", "turn reflect off"
    elif (steps := steps_per_mm * _escape_mm(media, shape, voxel_mm)) > MAX_STEPS:
        cause = f"with mus up to {mus:g} per mm, it may need {steps:.2g} steps to leave the box"
        other_fix = "make the box smaller"
    else:
        return
    gate = f"the gate allows {steps_per_ns * gate_ns:.2g} steps"
    gate = "there is no gate" if math.isinf(gate_ns) else gate
    longest_ns = float(f"{0.95 * MAX_STEPS / steps_per_ns:.2g}")  # rounding adds less than 5%
    raise BadInput(
        f"a photon might never end: {cause}, and {gate}. The limit is {MAX_STEPS:g} steps, so set"
        f" gate_ns to at most {longest_ns:g}, or {other_fix}"
    )


def _escape_mm(media: Media, shape: Sequence[int], voxel_mm: float) -> float:
    """Estimate the length of a photon's path out of the box: a flight, and a random walk.

    A random walk leaves by the nearest faces. With g near −1 it stays on one line, which may be the
    longest in the box.
    """
    diagonal = voxel_mm * math.hypot(*shape)
    stays_on_a_line = any(medium.mus and medium.g < -0.9 for medium in media.values())
    width = diagonal if stays_on_a_line else voxel_mm * min(shape)
    return diagonal + max(medium.mus for medium in media.values()) * width**2
