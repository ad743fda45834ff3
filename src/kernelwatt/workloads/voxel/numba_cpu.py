"""Numba on every CPU core: each thread follows one photon's history after another."""

import math

import numba
import numpy as np

from kernelwatt.api.backend import Backend
from kernelwatt.api.problem import Array
from kernelwatt.workloads.generators.xoshiro import seed_state
from kernelwatt.workloads.voxel._history import ALIVE, advance, launch
from kernelwatt.workloads.voxel._layout import ABSORBED, TOTALS, Setup, media_table
from kernelwatt.workloads.voxel._tally import Tally
from kernelwatt.workloads.voxel.problem import Voxel

SHARES = 1024
"""The photons are split into this many shares, each with its own random stream.

The number is fixed, so that the answer does not depend on the number of threads.
"""
MAX_MAPS_BYTES = 2**32
"""Each thread adds to a map of its own. Fewer threads work if their maps would exceed this."""


@numba.njit(parallel=True, cache=True, error_model="numpy")
def follow(
    maps: Array,
    totals: Array,
    n: int,
    setup: Setup,
    labels: Array,
    media: Array,
    emitters: Array,
    seed: int,
) -> None:
    """Follow n photons, with a thread for each of `maps`, and sum the maps into the first."""
    for thread in numba.prange(len(maps)):
        totals[thread] = follow_shares(
            maps[thread], np.int64(thread), len(maps), n, setup, labels, media, emitters, seed
        )
    for x in numba.prange(maps.shape[1]):
        for thread in range(1, len(maps)):
            maps[0, x] += maps[thread, x]


@numba.njit(error_model="numpy")
def follow_shares(
    deposits: Array,
    thread: int,
    threads: int,
    n: int,
    setup: Setup,
    labels: Array,
    media: Array,
    emitters: Array,
    seed: int,
) -> Array:
    """Write one thread's map to `deposits`, and return its totals."""
    state, totals = np.empty(4, np.uint32), np.zeros(3)
    deposits[:] = 0
    for share in range(thread, SHARES, threads):
        seed_state(state, share, 0, seed)
        for _ in range(share, n, SHARES):
            photon = launch(state, setup, emitters)
            while photon.fate == ALIVE:
                voxel = photon.voxel
                photon, lost = advance(state, photon, setup, labels, media)
                deposits[voxel] += lost
            totals[ABSORBED] -= math.expm1(-photon.depth)
            totals[photon.fate] += math.exp(-photon.depth)
    return totals


class NumbaCpu(Backend[Voxel]):
    note = (
        "xoshiro128+ seeded by Philox, one photon history after another, on every core. Each thread"
        " adds to its own f64 map."
    )
    outputs = ("maps", "totals")

    @property
    def copies(self) -> int:
        fitting = max(MAX_MAPS_BYTES // self.problem.output_bytes, 1)
        return int(min(numba.get_num_threads(), fitting))

    def footprint(self) -> int:
        return self.copies * self.problem.output_bytes

    def allocate(self) -> None:
        self.cpu_threads = self.copies
        self.maps = np.empty((self.copies, *self.problem.model.labels.shape))
        self.totals = np.empty((self.copies, len(TOTALS)))

    def run(self) -> None:
        p, scene = self.problem, self.problem.model
        arrays = scene.labels, media_table(scene, p.dtype), scene.emitting_voxels
        follow(self.maps, self.totals, p.n, Setup.of(scene, p.dtype), *arrays, p.seed)

    def download(self) -> Tally:
        return Tally(self.maps[0], *self.totals.sum(axis=0))
