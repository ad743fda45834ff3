"""MPI: each rank follows its share of the particles, and the ranks' results are added up."""

from kernelwatt.runtimes.mpi.world import WORLD
from kernelwatt.workloads.slab.numba_cpu import NumbaCpu


class Mpi(NumbaCpu):
    runtime = "mpi"
    note = (
        "The numba_cpu backend's loop, on one thread per rank. Each rank has its own Philox"
        " streams."
    )

    def run(self) -> None:
        self.follow(len(WORLD.share(self.problem.n)), WORLD.rank * self.problem.layers)
        WORLD.add_up(self.counts, self.depth)
