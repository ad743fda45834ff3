"""Plain CUDA C: a thread a body, tiles in shared memory, and every launch queued on one stream."""

from kernelwatt.api.runtime import Grid
from kernelwatt.workloads.nbody._leapfrog import States
from kernelwatt.workloads.nbody._rows import START_ROWS, STATE_ROWS


class Cuda(States):
    runtime = "cuda"
    note = "A thread a body, tiles of 256 in shared memory and, in f32, the hardware's root."

    def plan_launch(self) -> int:
        """Set `grid`, and return what the library needs to know of it."""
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
