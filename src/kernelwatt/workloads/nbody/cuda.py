"""Plain CUDA C: one thread per body, tiles in shared memory, and all launches on one stream."""

from kernelwatt.api.runtime import Grid
from kernelwatt.workloads.nbody._layout import START_ROWS, STATE_ROWS
from kernelwatt.workloads.nbody._leapfrog import NBodyBackend


class Cuda(NBodyBackend):
    runtime = "cuda"
    note = (
        "One thread per body, with tiles of 256 bodies in shared memory. In f32 it uses the"
        " hardware's approximate reciprocal square root."
    )

    def plan_launch(self) -> int:
        """Set `grid`, and return the first argument of `run` in the .cu file.

        For this backend, that argument is the number of blocks.
        """
        self.grid = Grid.covering(self.problem.n)
        return self.grid.blocks

    def allocate(self) -> None:
        self.launch = self.plan_launch()
        self.start = self.device.malloc((START_ROWS, self.problem.n), self.problem.dtype)
        self.state = self.device.malloc((STATE_ROWS, self.problem.n), self.problem.dtype)

    def upload(self) -> None:
        self.start.set(self.problem.start)

    def run(self) -> None:
        p = self.problem
        physics = p.steps, float(p.dt), float(p.softening_squared)
        self.device.call("run", self.launch, self.start, self.state, p.n, *physics)
