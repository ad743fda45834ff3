"""MPI with one GPU per rank: each follows its share of the photons, and the maps are added."""

from kernelwatt.runtimes.mpi.world import WORLD
from kernelwatt.workloads.voxel.cuda_tuned import MAX_THREADS, CudaTuned


class MpiCuda(CudaTuned):
    runtime = "mpi_cuda"
    note = (
        "The cuda_tuned backend's kernel, including its approximations. Each rank has its own"
        " random streams and the whole scene, and the maps are added on the host."
    )

    @property
    def own_photons(self) -> int:
        return len(WORLD.share(self.problem.n))

    def footprint(self) -> int:
        return int(WORLD.size * super().footprint())

    def run(self) -> None:
        self.follow(first_stream=WORLD.rank * MAX_THREADS)
        deposits, totals = self.device.fetch(self.map), self.device.fetch(self.totals)
        WORLD.add_up(deposits, totals)
        self.device.copy(self.map, deposits)
        self.device.copy(self.totals, totals)
