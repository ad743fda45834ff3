"""MPI with a card a rank: mpi's ring, with cuda's kernel."""

from kernelwatt.api.runtime import Grid
from kernelwatt.runtimes.mpi.world import WORLD
from kernelwatt.workloads.nbody._leapfrog import Leapfrog
from kernelwatt.workloads.nbody._rows import SOURCE_ROWS, START_ROWS, STATE_ROWS
from kernelwatt.workloads.nbody.problem import End


class MpiCuda(Leapfrog):
    runtime = "mpi_cuda"
    note = "cuda's kernel. Blocks travel through the hosts' memory, so any MPI will do."

    def footprint(self) -> int:
        return 3 * self.problem.output_bytes

    def allocate(self) -> None:
        n, dtype = self.problem.n, self.problem.dtype
        own, largest = len(WORLD.share(n)), -(-n // WORLD.size)
        self.grid = Grid.covering(own)
        self.start = self.device.malloc((START_ROWS, own), dtype)
        self.state = self.device.malloc((STATE_ROWS, own), dtype)
        self.visitors = self.device.malloc(SOURCE_ROWS * largest, dtype)

    def upload(self) -> None:
        self.start.set(WORLD.own_columns(self.problem.start))

    def accelerate(self) -> None:
        own, softening2 = self.state.shape[1], float(self.problem.softening_squared)
        for hop, block in enumerate(WORLD.ring(self.state[:SOURCE_ROWS].get(), self.problem.n)):
            if hop:
                self.visitors[: block.size].set(block.ravel())
            sources = self.visitors if hop else self.state
            self.device.call("pull_block", self.state, own, sources, block.shape[1], softening2)

    def download(self) -> End:
        return End(WORLD.gather(self.state.get(), self.problem.n), self.device)
