"""Event-based array code: all photons fly, the ended ones are dropped, and the rest scatter."""

import math
from typing import Any, ClassVar

from kernelwatt.api.backend import Backend
from kernelwatt.api.problem import Array
from kernelwatt.workloads.scattering._turn import turn
from kernelwatt.workloads.scattering.problem import (
    ABSORBED,
    FATES,
    REFLECTED,
    TRANSMITTED,
    Scattering,
)


class Events(Backend[Scattering]):
    outputs = ("counts",)
    xp: Any
    """NumPy or CuPy."""
    batch: ClassVar[int]

    def footprint(self) -> int:
        return min(self.problem.n, self.batch) * (16 * self.problem.real_bytes + 32)

    def allocate(self) -> None:
        self.counts = self.xp.empty(len(FATES), "int64")

    def seed(self) -> None:
        self.generator = self.xp.random.default_rng(self.problem.seed)

    def uniform(self, size: int) -> Array:
        return self.generator.random(size, self.problem.dtype)

    def launch(self, size: int) -> tuple[Array, Array]:
        """Depths, and cosines with the normal."""
        if self.problem.emits:
            return self.problem.medium.tau * self.uniform(size), 2 * self.uniform(size) - 1
        return self.xp.zeros(size, self.problem.dtype), self.xp.ones(size, self.problem.dtype)

    def run(self) -> None:
        xp, medium = self.xp, self.problem.medium
        self.counts.fill(0)
        z, mu = self.launch(min(self.problem.n, self.batch))
        waiting = self.problem.n - len(z)
        while len(z):
            z -= mu * xp.log1p(-self.uniform(len(z)))
            front, rear = z < 0, z > medium.tau
            inside = ~(front | rear)
            # In f64: the 24 bits of an f32 would misjudge a weak absorber.
            absorbed = inside & (self.generator.random(len(z)) < medium.absorption)
            self.counts[REFLECTED] += xp.count_nonzero(front)
            self.counts[TRANSMITTED] += xp.count_nonzero(rear)
            self.counts[ABSORBED] += xp.count_nonzero(absorbed)
            left = xp.flatnonzero(inside ^ absorbed)
            z, mu = z[left], mu[left]
            if len(z):
                mu = self.scatter(mu)
            if fresh := min(waiting, self.batch - len(z)):
                z, mu = map(xp.concatenate, zip((z, mu), self.launch(fresh), strict=True))
                waiting -= fresh

    def scatter(self, mu: Array) -> Array:
        xp, medium = self.xp, self.problem.medium
        k = turn(medium, self.uniform(len(mu)))
        sines = xp.sqrt(abs((1 - mu * mu) * k * (2 - k)))
        return medium.sign * (mu * (1 - k) + sines * xp.cos(math.pi * self.uniform(len(mu))))

    def download(self) -> Array:
        return self.device.fetch(self.counts)
