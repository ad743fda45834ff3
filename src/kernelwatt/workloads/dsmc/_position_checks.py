"""Check the positions of individual particles.

The gas is uniform, so no average over the particles would reveal that they were moved wrongly.
"""

import math

import numpy as np

from kernelwatt.api.problem import Array
from kernelwatt.workloads.dsmc._chunks import map_chunks
from kernelwatt.workloads.dsmc._layout import ROTATION, STEP_DISTANCE, V, X

SAMPLE = 2**19
"""The approximate number of particles whose initial and final states are compared."""
_POSITION, _VELOCITY = slice(X, V), slice(V, ROTATION)


def are_valid(particles: Array, box: tuple[int, int, int]) -> bool:
    """Return whether all particles are finite, in the box and free of negative internal energy."""

    def is_valid(chunk: Array, _: int) -> bool:
        return bool(
            np.isfinite(chunk).all()
            and ((chunk[:, _POSITION] >= 0) & (chunk[:, _POSITION] < box)).all()
            and (chunk[:, ROTATION:] >= 0).all()
        )

    return all(map_chunks(is_valid, particles))


def check_positions(
    start: Array, end: Array, box: tuple[int, int, int], steps: int, collisions: float
) -> list[str]:
    """Check that the particles moved, that enough collided, and that the others flew straight.

    Backends may reorder the particles, but one that never collided can be recognised by its
    unchanged velocity. `collisions` is the mean number of collisions per particle.
    """
    faults = []
    if len(start) > 1 and len(_matches(start, end, _POSITION)[0]):
        faults.append("particles are still where they started")
    before, after, sampled = _matches(start, end, _VELOCITY)
    # Only particles that share a cell can collide. Over half of them do so, even at the lowest
    # `particles_per_cell` allowed, which is why the expected number is halved here.
    min_collided = sampled * -math.expm1(-collisions) / 2
    if sampled - len(before) < min_collided - 6 * math.sqrt(2 * min_collided):
        faults.append(f"{len(before)} of {sampled} velocities are unchanged by the collisions")
    sides = np.array(box)
    off = after[:, _POSITION] - (
        before[:, _POSITION] + before[:, _VELOCITY] * STEP_DISTANCE * steps
    )
    rounding = 2 * steps * np.finfo(start.dtype).eps * (sides + 2)
    if off_path := (abs(off - sides * np.round(off / sides)) > rounding).any(axis=1).sum():
        faults.append(
            f"{off_path} of {len(before)} particles that never collided left their straight path"
        )
    return faults


def _matches(start: Array, end: Array, columns: slice) -> tuple[Array, Array, int]:
    """Find the sampled particles whose `columns` are the same at the start and at the end.

    Returns their rows at the start, their rows at the end, and the size of the sample.
    """
    one_in = -(-len(start) // SAMPLE)
    (keys, before), (later_keys, after) = (_sample(own, columns, one_in) for own in (start, end))
    _, first, second = np.intersect1d(keys, later_keys, return_indices=True)
    return before[first].astype(float), after[second].astype(float), len(keys)


def _sample(particles: Array, columns: slice, one_in: int) -> tuple[Array, Array]:
    """Return the hashes and the rows of about one particle in `one_in`.

    Particles are selected by a hash of `columns`, so the sample does not depend on their order.
    """

    def pick(chunk: Array, _: int) -> tuple[Array, Array]:
        key = np.zeros(len(chunk), np.uint64)
        for column in chunk[:, columns].T:
            key = (key ^ column.view(f"u{column.itemsize}")) * np.uint64(0x9E3779B97F4A7C15)
            key ^= key >> 32
        picked = np.flatnonzero(key % one_in == 0)
        return key[picked], chunk[picked]

    keys, rows = zip(*map_chunks(pick, particles), strict=True)
    return np.concatenate(keys), np.concatenate(rows)
