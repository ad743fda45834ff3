"""What the backends share: a start that no run changes, and kick-drift-kick in array code."""

from abc import abstractmethod

from kernelwatt.api.backend import Backend
from kernelwatt.api.problem import Array
from kernelwatt.workloads.nbody._rows import START_ROWS, A, V, X
from kernelwatt.workloads.nbody.problem import End, NBody


class States(Backend[NBody]):
    outputs = ("state",)
    must_restore = False
    start: Array
    state: Array

    def footprint(self) -> int:
        return 2 * self.problem.output_bytes

    def download(self) -> End:
        return End(self.device.fetch(self.state), self.device)


class Leapfrog(States):
    @abstractmethod
    def accelerate(self) -> None:
        """Write the state's accelerations."""

    def run(self) -> None:
        dt = self.problem.dtype(self.problem.dt)
        x, v, a = self.state[X], self.state[V], self.state[A]
        self.state[:START_ROWS] = self.start
        self.accelerate()
        for _ in range(self.problem.steps):
            v += dt / 2 * a
            x += dt * v
            self.accelerate()
            v += dt / 2 * a
