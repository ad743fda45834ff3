"""One CPU thread, compiled by Numba. The particles stay in their original order."""

import numba

from kernelwatt.api.problem import Array
from kernelwatt.workloads.dsmc._cpu import CpuBackend, collide
from kernelwatt.workloads.dsmc._layout import Model
from kernelwatt.workloads.dsmc._physics import move


@numba.njit(cache=True, error_model="numpy")
def simulate(
    particles: Array, cells: Array, members: Array, tallies: Array, model: Model, seed: int
) -> None:
    span = 0, int(model.box_x) * int(model.box_y) * int(model.box_z)
    for step, tally in enumerate(tallies):
        for i in range(len(particles)):
            cells[i] = move(particles, i, model)
        step_info = seed, step, step == len(tallies) - 1
        collide(particles, cells, members, span, model, step_info, tally)


class Serial(CpuBackend):
    note = (
        "One thread, compiled by Numba: an array of structures, indexed by cell, and rejection"
        " sampling. xoshiro128+, seeded by Philox for each cell and step."
    )

    def run(self) -> None:
        p = self.problem
        simulate(self.particles, self.cells, self.members, self.tallies, p.model, p.seed)
