"""MPI with one GPU per rank: each follows its share of the particles, and the results are added."""

from kernelwatt.runtimes.mpi.world import WORLD
from kernelwatt.workloads.slab.cuda_tuned import CudaTuned


class MpiCuda(CudaTuned):
    runtime = "mpi_cuda"
    note = (
        "The cuda_tuned backend's kernel, including its approximate log2. Each rank has its own"
        " random streams."
    )

    def run(self) -> None:
        self.follow(len(WORLD.share(self.problem.n)), WORLD.rank * self.grid.size)
        totals = self.totals.get()
        WORLD.add_up(totals[:2], totals.view("float64")[2:])
        self.totals.set(totals)
