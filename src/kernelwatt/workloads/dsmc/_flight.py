"""Judge where the particles are. The gas is uniform, so no average would notice a wrong move."""

import math

import numpy as np

from kernelwatt.api.problem import Array
from kernelwatt.workloads.dsmc._chunks import by_chunk
from kernelwatt.workloads.dsmc._layout import FLIGHT, ROTATION, V, X

SAMPLE = 2**19
_POSITION, _VELOCITY = slice(X, V), slice(V, ROTATION)


def are_possible(particles: Array, box: tuple[int, int, int]) -> bool:
    def is_possible(chunk: Array, _: int) -> bool:
        return bool(
            np.isfinite(chunk).all()
            and ((chunk[:, _POSITION] >= 0) & (chunk[:, _POSITION] < box)).all()
            and (chunk[:, ROTATION:] >= 0).all()
        )

    return all(by_chunk(is_possible, particles))


def check_flight(
    start: Array, end: Array, box: tuple[int, int, int], steps: int, collisions: float
) -> list[str]:
    """A particle is known again by its velocity if it never collided. `collisions` is a mean."""
    faults = []
    if len(start) > 1 and len(_matches(start, end, _POSITION)[0]):
        faults.append("particles are still where they started")
    before, after, sampled = _matches(start, end, _VELOCITY)
    # In the emptiest cells that are allowed, over half of the particles have a partner.
    fewest = sampled * -math.expm1(-collisions) / 2
    if sampled - len(before) < fewest - 6 * math.sqrt(2 * fewest):
        faults.append(f"{len(before)} of {sampled} velocities are unchanged by the collisions")
    sides = np.array(box)
    off = after[:, _POSITION] - (before[:, _POSITION] + before[:, _VELOCITY] * FLIGHT * steps)
    rounding = 2 * steps * np.finfo(start.dtype).eps * (sides + 2)
    if astray := (abs(off - sides * np.round(off / sides)) > rounding).any(axis=1).sum():
        faults.append(f"{astray} of {len(before)} particles that never collided left their line")
    return faults


def _matches(start: Array, end: Array, columns: slice) -> tuple[Array, Array, int]:
    """Of a sample, the rows that have the same `columns` in both, and the size of the sample."""
    one_in = -(-len(start) // SAMPLE)
    (keys, before), (later_keys, after) = (_sample(own, columns, one_in) for own in (start, end))
    _, first, second = np.intersect1d(keys, later_keys, return_indices=True)
    return before[first].astype(float), after[second].astype(float), len(keys)


def _sample(particles: Array, columns: slice, one_in: int) -> tuple[Array, Array]:
    """Picked by a hash of `columns`, so their order does not matter."""

    def pick(chunk: Array, _: int) -> tuple[Array, Array]:
        key = np.zeros(len(chunk), np.uint64)
        for column in chunk[:, columns].T:
            key = (key ^ column.view(f"u{column.itemsize}")) * np.uint64(0x9E3779B97F4A7C15)
            key ^= key >> 32
        picked = np.flatnonzero(key % one_in == 0)
        return key[picked], chunk[picked]

    keys, rows = zip(*by_chunk(pick, particles), strict=True)
    return np.concatenate(keys), np.concatenate(rows)
