"""Plain Numba CUDA: one thread per particle to move them, then one per cell to collide them."""

import numpy as np
from numba import cuda

from kernelwatt.api.backend import Backend
from kernelwatt.api.problem import Array
from kernelwatt.api.runtime import BLOCK_THREADS, Grid
from kernelwatt.workloads.common.block_sum import block_atomic_add
from kernelwatt.workloads.dsmc._layout import MAX_PARTICLES, TALLIES, Model, Result
from kernelwatt.workloads.dsmc._physics import collide_cell, move
from kernelwatt.workloads.dsmc.problem import Dsmc
from kernelwatt.workloads.generators.xoshiro import seed_state


@cuda.jit(cache=True)
def clear(counts: Array, tallies: Array, step: int) -> None:
    """Zero each cell's particle count, and the step's tallies.

    `counts` has one extra element at its end, in which `claim` counts the slots reserved so far.
    """
    k = cuda.grid(1)
    if k < len(counts):
        counts[k] = 0
    if k < TALLIES:
        tallies[step, k] = 0


@cuda.jit(cache=True)
def move_and_count(particles: Array, counts: Array, places: Array, model: Model) -> None:
    """Move each particle, and record its new cell and its position within that cell."""
    i = cuda.grid(1)
    if i < len(particles):
        cell = move(particles, i, model)
        places[i, 0], places[i, 1] = cell, cuda.atomic.add(counts, cell, 1)


@cuda.jit(cache=True)
def claim(counts: Array, starts: Array) -> None:
    """Reserve a range of `members` for each cell's particles, and write its start to `starts`.

    The ranges may be in any order, so atomic adds can replace a prefix sum.
    """
    cell, claimed = cuda.grid(1), cuda.shared.array(1, np.int32)
    if cuda.threadIdx.x == 0:
        claimed[0] = 0
    cuda.syncthreads()
    offset = cuda.atomic.add(claimed, 0, counts[cell] if cell < len(starts) else 0)
    cuda.syncthreads()
    if cuda.threadIdx.x == 0:
        claimed[0] = cuda.atomic.add(counts, len(starts), claimed[0])
    cuda.syncthreads()
    if cell < len(starts):
        starts[cell] = claimed[0] + offset


@cuda.jit(cache=True)
def index(places: Array, starts: Array, members: Array) -> None:
    """Write each particle's index into its cell's range of `members`."""
    i = cuda.grid(1)
    if i < len(members):
        members[starts[places[i, 0]] + places[i, 1]] = i


@cuda.jit(cache=True)
def collide(
    particles: Array,
    counts: Array,
    starts: Array,
    members: Array,
    tallies: Array,
    model: Model,
    seed: int,
    step: int,
) -> None:
    cell = cuda.grid(1)
    state, tally = cuda.local.array(4, np.uint32), cuda.local.array(TALLIES, particles.dtype)
    for k in range(TALLIES):
        tally[k] = 0
    if cell < len(starts):
        seed_state(state, cell, step, seed)
        own = members[starts[cell] : starts[cell] + counts[cell]]
        collide_cell(particles, own, model, state, tally, step == len(tallies) - 1)
    scratch = cuda.shared.array(BLOCK_THREADS, np.float64)
    for k in range(TALLIES):
        block_atomic_add(tallies[step], k, tally[k], scratch)


class NumbaCuda(Backend[Dsmc]):
    runtime = "cuda"
    note = (
        "The cuda backend's method. The physics and the generator are compiled from the serial"
        " backend's source."
    )
    outputs = ("tallies",)
    largest_n = MAX_PARTICLES

    def footprint(self) -> int:
        p = self.problem
        return p.output_bytes + 12 * p.n + 8 * p.cells + p.tally_bytes

    def allocate(self) -> None:
        p, empty = self.problem, cuda.device_array
        self.grid = Grid.covering(p.cells + 1)
        self.particles = empty(p.start.shape, p.dtype)
        self.places, self.members = empty((p.n, 2), np.int32), empty(p.n, np.int32)
        self.counts, self.starts = empty(p.cells + 1, np.int32), empty(p.cells, np.int32)
        self.tallies = empty((p.steps, TALLIES), np.float64)

    def upload(self) -> None:
        self.particles.copy_to_device(self.problem.start)

    def run(self) -> None:
        p, model = self.problem, self.problem.model
        by_cell, by_particle = self.grid, Grid.covering(p.n)
        arrays = self.particles, self.counts, self.starts, self.members, self.tallies
        for step in range(p.steps):
            clear[by_cell](self.counts, self.tallies, step)
            move_and_count[by_particle](self.particles, self.counts, self.places, model)
            claim[by_cell](self.counts, self.starts)
            index[by_particle](self.places, self.starts, self.members)
            collide[by_cell](*arrays, model, p.seed, step)

    def download(self) -> Result:
        return Result(self.tallies.copy_to_host(), self.particles, lambda own: own.copy_to_host())
