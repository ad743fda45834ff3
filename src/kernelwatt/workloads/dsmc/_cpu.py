"""Code shared by the two CPU backends, serial and numba_cpu.

Both store the particles as an array of structures, and list each cell's particles in every step.
"""

import numba
import numpy as np

from kernelwatt.api.backend import Backend
from kernelwatt.api.problem import Array
from kernelwatt.workloads.dsmc._layout import MAX_PARTICLES, TALLIES, Model, Result
from kernelwatt.workloads.dsmc._physics import collide_cell
from kernelwatt.workloads.dsmc.problem import Dsmc
from kernelwatt.workloads.generators.xoshiro import seed_state


@numba.njit(error_model="numpy")
def collide(
    particles: Array,
    cells: Array,
    members: Array,
    span: tuple[int, int],
    model: Model,
    step_info: tuple[int, int, bool],
    tally: Array,
) -> None:
    """List each cell's particles with a counting sort, and collide the particles in each cell.

    `cells` gives each particle's cell, which must lie in the half-open range `span`. `members` is
    scratch space for the particle indices, sorted by cell. `step_info` is (seed, step, whether it
    is the last step). The step's sums over its collisions (see `TALLIES`) are written to `tally`.
    """
    (first, stop), (seed, step, is_last) = span, step_info
    ends = np.zeros(stop - first + 1, np.int32)
    for cell in cells:
        ends[cell - first + 1] += 1
    for k in range(1, len(ends)):
        ends[k] += ends[k - 1]
    for i, cell in enumerate(cells):
        members[ends[cell - first]] = i
        ends[cell - first] += 1
    state, own, start = np.empty(4, np.uint32), np.zeros(TALLIES), 0
    for cell in range(first, stop):
        end = ends[cell - first]
        if end - start > 1:
            seed_state(state, cell, step, seed)
            collide_cell(particles, members[start:end], model, state, own, is_last)
        start = end
    tally[:] = own


class CpuBackend(Backend[Dsmc]):
    """The base class of the CPU backends. It allocates the particles, cell lists and tallies."""

    outputs = ("tallies",)
    largest_n = MAX_PARTICLES

    def footprint(self) -> int:
        p = self.problem
        return 2 * p.output_bytes + 8 * p.n + 4 * p.cells + p.tally_bytes

    def allocate(self) -> None:
        p = self.problem
        self.particles = np.empty_like(p.start)
        self.cells, self.members = np.empty(p.n, np.int32), np.empty(p.n, np.int32)
        self.tallies = np.empty((p.steps, TALLIES))

    def upload(self) -> None:
        self.particles[:] = self.problem.start

    def download(self) -> Result:
        return Result(self.tallies, self.particles)
