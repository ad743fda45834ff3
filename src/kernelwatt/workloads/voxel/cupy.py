"""Event-based CuPy array code, which advances a whole batch of photons by one step at a time."""

import math

import cupy as cp

from kernelwatt.api.backend import Backend
from kernelwatt.api.problem import Array
from kernelwatt.workloads.voxel._layout import (
    ABSORBED,
    DISK,
    EMISSION,
    ESCAPED,
    EXPIRED,
    ISOTROPIC,
    TOTALS,
    Setup,
    media_table,
    scene_bytes,
)
from kernelwatt.workloads.voxel._tally import Tally
from kernelwatt.workloads.voxel.problem import Voxel

BATCH = 2**23
"""The largest number of photons in flight at once."""

Photons = tuple[Array, ...]
"""Voxel indices, offsets in those voxels and directions, each of shape (3, photons), and then the
photons' clocks and their optical depths of absorption. `_history.Photon` describes them."""


def turned(d: Array, along: Array, across: Array, u: Array) -> Array:
    """Return `along` × d, plus `across` × unit vectors normal to d, at the azimuths 2π u."""
    p, q = across * cp.cos(math.tau * u), across * cp.sin(math.tau * u)
    tilt = p * d[0] + q * d[1]
    kept = along - tilt / (1 + abs(d[2]))
    z = along * d[2] - cp.where(d[2] < 0, -tilt, tilt)
    return cp.stack([p + kept * d[0], q + kept * d[1], z])


def scattered(d: Array, g: Array, u: Array) -> Array:
    """Return the directions after one Henyey-Greenstein scattering. `u` has two rows of draws."""
    peak, polar = abs(g), 1 - u[0]
    ratio = (1 - peak) / (1 - peak + 2 * peak * polar)
    k = 2 * ratio * ratio * u[0] * (1 + peak * polar)  # 1 − cos, with no cancellation
    return turned(d, cp.where(g < 0, k - 1, 1 - k), cp.sqrt(abs(k * (2 - k))), u[1])


def after_face(d: Array, is_normal: Array, ratio: Array, u: Array) -> Array:
    """Return the directions after Fresnel's law, at faces normal to the axes that are marked."""
    incident = abs((d * is_normal).sum(axis=0))
    refracted = cp.sqrt(cp.maximum(1 - ratio * ratio * (1 - incident * incident), 0))
    s = (ratio * incident - refracted) / (ratio * incident + refracted)
    p = (incident - ratio * refracted) / (incident + ratio * refracted)
    bent = cp.where(is_normal, cp.copysign(refracted, d), ratio * d)
    return cp.where(2 * u >= s * s + p * p, bent, cp.where(is_normal, -d, d))


class Cupy(Backend[Voxel]):
    runtime = "cuda"
    note = (
        "XORWOW. After each step the host waits for the number of survivors, and the kernel time"
        " includes that wait. The last photons take as many steps as the longest history has."
    )
    outputs = ("map", "totals")
    must_restore = False

    def footprint(self) -> int:
        p = self.problem
        return p.output_bytes + scene_bytes(p.model) + min(p.n, BATCH) * (60 * p.real_bytes + 150)

    def allocate(self) -> None:
        self.map = cp.empty(self.problem.model.labels.size)
        self.totals = cp.empty(len(TOTALS))

    def seed(self) -> None:
        self.generator = cp.random.default_rng(self.problem.seed)

    def upload(self) -> None:
        scene, real = self.problem.model, self.problem.dtype
        self.setup = s = Setup.of(scene, real)
        self.labels = cp.asarray(scene.labels.ravel())
        self.media = cp.asarray(media_table(scene, real).T.copy())
        self.emitters = cp.asarray(scene.emitting_voxels)
        self.shape = cp.array([[s.nx], [s.ny], [s.nz]])
        self.position = cp.array([[s.x], [s.y], [s.z]])
        self.direction = cp.array([[s.dx], [s.dy], [s.dz]])

    def uniform(self, *shape: int) -> Array:
        """Return numbers in [0, 1). CuPy's generator can round up to 1."""
        return self.generator.random(shape, self.problem.dtype) % 1

    def flat_index(self, voxel: Array) -> Array:
        return (voxel[0] * self.setup.ny + voxel[1]) * self.setup.nz + voxel[2]

    def launch(self, count: int) -> Photons:
        setup, zeros = self.setup, cp.zeros(count, self.problem.dtype)
        d = self.direction + zeros
        if setup.source == EMISSION:
            chosen = self.emitters[self.generator.integers(setup.emitters, size=count)]
            voxel = cp.stack(cp.unravel_index(chosen, self.problem.model.labels.shape))
            offset = self.uniform(3, count)
        else:
            position = self.position + zeros
            if setup.source == DISK:
                radius = setup.radius * cp.sqrt(self.uniform(count))
                position += turned(d, zeros, radius, self.uniform(count))
            voxel = cp.clip(position.astype("int32"), 0, self.shape - 1)
            offset = cp.clip(position - voxel, 0, 1 - 2**-24).astype(zeros.dtype)
        if setup.source >= ISOTROPIC:
            d = scattered(d, zeros, self.uniform(2, count))
        return voxel.astype("int32"), offset, d, zeros, zeros

    def advance(self, photons: Photons) -> Photons:
        """Move each photon until it scatters, meets a face or expires. Return the survivors."""
        voxel, offset, d, clock, depth = photons
        here, u = self.flat_index(voxel), self.uniform(3, len(clock))
        absorption, scattering, g, index = self.media[:, self.labels[here]]
        to_faces = cp.where(d == 0, cp.inf, ((d > 0) - offset) / d)
        to_face, to_gate = to_faces.min(axis=0), (self.setup.gate - clock) / index
        step = cp.minimum(to_face, to_gate)
        flight = -cp.log1p(-u[0])  # it has no memory, so it may be drawn afresh in every step
        scatters = flight < scattering * step
        step = cp.where(scatters, flight / scattering, step)

        lost = cp.exp(-depth) * -cp.expm1(-absorption * step)
        cp.add.at(self.map, here, lost.astype("float64"))
        offset, clock, depth = offset + d * step, clock + index * step, depth + absorption * step

        expires = ~scatters & (to_gate <= to_face)
        at_face = ~(scatters | expires)
        is_normal = at_face & (to_faces.argmin(axis=0) == cp.arange(3)[:, None])
        beyond = voxel + is_normal * cp.sign(d).astype("int32")
        is_inside = ((beyond >= 0) & (beyond < self.shape)).all(axis=0)
        if self.setup.reflects:
            label = self.labels[self.flat_index(beyond) * is_inside] * is_inside
            ratio = index / self.media[3, label]
            bent = cp.where(ratio != 1, after_face(d, is_normal, ratio, u[1]), d)
            is_reflected = ((bent > 0) != (d > 0)).any(axis=0)
            beyond, d = cp.where(is_reflected, voxel, beyond), bent
            is_inside |= is_reflected
        offset = cp.where(is_normal, d < 0, offset)
        d = cp.where(scatters, scattered(d, g, u[1:]), d)

        ended = cp.flatnonzero(expires | ~is_inside)
        weight, has_expired = cp.exp(-depth[ended]), expires[ended]
        self.totals[ABSORBED] -= cp.expm1(-depth[ended]).sum(dtype="float64")
        self.totals[ESCAPED] += (weight * ~has_expired).sum(dtype="float64")
        self.totals[EXPIRED] += (weight * has_expired).sum(dtype="float64")
        alive = cp.flatnonzero(is_inside & ~expires)
        return tuple(part[..., alive] for part in (beyond, offset, d, clock, depth))

    def run(self) -> None:
        self.map.fill(0)
        self.totals.fill(0)
        photons = self.launch(min(self.problem.n, BATCH))
        waiting = self.problem.n - len(photons[-1])
        while len(photons[-1]):
            photons = self.advance(photons)
            if fresh := min(waiting, BATCH - len(photons[-1])):
                pairs = zip(photons, self.launch(fresh), strict=True)
                photons = tuple(cp.concatenate(pair, axis=-1) for pair in pairs)
                waiting -= fresh

    def download(self) -> Tally:
        deposits = self.device.fetch(self.map).reshape(self.problem.model.labels.shape)
        return Tally(deposits, *self.device.fetch(self.totals))
