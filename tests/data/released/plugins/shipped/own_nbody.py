import numpy as np

from kernelwatt import Backend


class NBody(Backend):
    workload = "nbody"
    outputs = ("result",)

    def run(self):
        start, dt = self.problem.start, self.problem.dt
        x, mass, v = start[:3], start[3], start[4:7]
        a = self.pull(x, mass)
        for _ in range(self.problem.steps):
            v = v + a * dt / 2
            x = x + v * dt
            a = self.pull(x, mass)
            v = v + a * dt / 2
        self.result = np.vstack([x, mass, v, a])

    def pull(self, x, mass):
        apart = x[:, None, :] - x[:, :, None]
        squares = (apart**2).sum(axis=0) + self.problem.softening**2
        return (apart * mass / squares**1.5).sum(axis=2)
