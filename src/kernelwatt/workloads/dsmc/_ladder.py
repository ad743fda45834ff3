"""The base class of the four backends whose kernels are in _ladder.cuh.

They form the optimisation ladder: a sequence in which each backend adds one optimisation to the one
before. The order is cuda, cuda_coalesced, cuda_sorted, cuda_metropolis.
"""

from typing import ClassVar

import numpy as np

from kernelwatt.api.backend import Backend
from kernelwatt.api.runtime import Grid
from kernelwatt.workloads.dsmc._layout import MAX_PARTICLES, TALLIES, Result
from kernelwatt.workloads.dsmc.problem import Dsmc


class LadderBackend(Backend[Dsmc]):
    """A backend of the ladder. Its class attributes must agree with LADDER_STEP in its .cu file."""

    outputs = ("tallies",)
    largest_n = MAX_PARTICLES
    is_coalesced: ClassVar[bool] = False
    is_sorted: ClassVar[bool] = False
    chain_length: ClassVar[int] = 0
    """The length of the Metropolis-Hastings chain, for the backend that uses one."""

    def footprint(self) -> int:
        p = self.problem
        spare = p.output_bytes if self.is_sorted else 4 * p.n
        return p.output_bytes + spare + 8 * p.n + 4 * p.cells + p.tally_bytes

    def allocate(self) -> None:
        p, malloc = self.problem, self.device.malloc
        self.grid = Grid.covering(p.cells)
        self.start = p.start_by_column if self.is_coalesced else p.start
        self.particles = malloc(self.start.shape, p.dtype)
        self.spare = malloc(self.start.shape, p.dtype) if self.is_sorted else malloc(p.n, "int32")
        self.places, self.starts = malloc((p.n, 2), "int32"), malloc(p.cells + 1, "int32")
        self.tallies = malloc((p.steps, TALLIES), "float64")
        self.scratch = self.scratch_for_library(p.cells)

    def upload(self) -> None:
        self.device.copy(self.particles, self.start)

    def run(self) -> None:
        p = self.problem
        arrays = self.particles, self.spare, self.places, self.starts, self.tallies, self.scratch
        sizes = self.scratch.size, p.n, p.columns, p.cells, p.steps, self.chain_length
        self.device.call("run", *arrays, *sizes, p.seed, np.array(p.model, float))

    def download(self) -> Result:
        fetch = self.device.fetch
        last = self.spare if self.is_sorted and self.problem.steps % 2 else self.particles
        by_row = (lambda columns: fetch(columns).T) if self.is_coalesced else fetch
        return Result(fetch(self.tallies), last, by_row)
