"""Numba on every CPU core.

Each step sorts the particles into buckets: ranges of consecutive cells whose particles fit in the
CPU's cache. One thread then performs all the collisions in a bucket.
"""

import numba
import numpy as np

from kernelwatt.api.problem import Array
from kernelwatt.workloads.dsmc._cpu import CpuBackend, collide
from kernelwatt.workloads.dsmc._layout import TALLIES, Model
from kernelwatt.workloads.dsmc._physics import move

BUCKET = 4096
"""The approximate upper limit on the particles in a bucket.

The buckets do not depend on the number of threads, so neither does the answer.
"""
MIN_BUCKETS = 64


@numba.njit(parallel=True, cache=True, error_model="numpy")
def move_and_sort(
    source: tuple[Array, Array],
    target: tuple[Array, Array],
    places: Array,
    shift: int,
    model: Model,
) -> Array:
    """Move the particles, and stably sort them by bucket from `source` into `target`.

    `source` and `target` are each (particles, their cells). A bucket is 2^`shift` consecutive
    cells. `places` is scratch space, with a row per thread. Returns each bucket's start index.
    """
    (particles, cells), (sorted_particles, sorted_cells) = source, target
    n, (shares, buckets) = len(cells), places.shape
    for share in numba.prange(shares):
        places[share] = 0
        for i in range(n * np.int64(share) // shares, n * np.int64(share + 1) // shares):
            cells[i] = move(particles, i, model)
            places[share, cells[i] >> shift] += 1
    edges = np.empty(buckets + 1, np.int64)
    edges[0] = 0
    for bucket in range(buckets):
        edges[bucket + 1] = edges[bucket]
        for other in range(shares):
            count, places[other, bucket] = places[other, bucket], edges[bucket + 1]
            edges[bucket + 1] += count
    for share in numba.prange(shares):
        for i in range(n * np.int64(share) // shares, n * np.int64(share + 1) // shares):
            place = places[share, cells[i] >> shift]
            places[share, cells[i] >> shift] = place + 1
            sorted_cells[place] = cells[i]
            for column in range(particles.shape[1]):
                sorted_particles[place, column] = particles[i, column]
    return edges


@numba.njit(parallel=True, cache=True, error_model="numpy")
def collide_buckets(
    particles: Array,
    cells: Array,
    members: Array,
    edges: Array,
    shift: int,
    model: Model,
    step_info: tuple[int, int, bool],
) -> Array:
    """Perform each bucket's collisions, in parallel, and return one row of tallies per bucket."""
    tallies = np.empty((len(edges) - 1, TALLIES))
    for bucket in numba.prange(len(tallies)):
        low, high = edges[bucket], edges[np.int64(bucket) + 1]
        span = np.int64(bucket) << shift, np.int64(bucket + 1) << shift
        own = particles[low:high], cells[low:high], members[low:high]
        collide(own[0], own[1], own[2], span, model, step_info, tallies[bucket])
    return tallies


class NumbaCpu(CpuBackend):
    note = (
        "The serial backend's physics and generator, on every core. Each step reorders the"
        " particles in memory, into buckets of neighbouring cells."
    )

    def footprint(self) -> int:
        return super().footprint() + self.problem.output_bytes + 4 * self.problem.n

    def allocate(self) -> None:
        super().allocate()
        p = self.problem
        self.cpu_threads = numba.get_num_threads()
        self.spare, self.sorted_cells = np.empty_like(self.particles), np.empty_like(self.cells)
        self.shift = max(p.cells // max(p.n // BUCKET, MIN_BUCKETS), 1).bit_length() - 1
        self.places = np.empty((self.cpu_threads, (p.cells - 1 >> self.shift) + 1), np.int64)

    def run(self) -> None:
        p, model, shift = self.problem, self.problem.model, self.shift
        for step, tally in enumerate(self.tallies):
            source, target = (self.particles, self.cells), (self.spare, self.sorted_cells)
            edges = move_and_sort(source, target, self.places, shift, model)
            step_info = p.seed, step, step == p.steps - 1
            tally[:] = collide_buckets(*target, self.members, edges, shift, model, step_info).sum(0)
            self.particles, self.spare = self.spare, self.particles
