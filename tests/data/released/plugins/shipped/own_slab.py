import numpy as np

from kernelwatt import Backend


class Slab(Backend):
    workload = "slab"
    outputs = ("result",)

    def run(self):
        slab, generator = self.problem, np.random.default_rng(self.problem.seed)
        alive, draws, depth = slab.n, 0, 0.0
        for _ in range(slab.layers):
            distances = generator.exponential(1 / slab.opacity, alive)
            absorbed = distances[distances < slab.thickness]
            alive, draws, depth = alive - len(absorbed), draws + alive, depth + absorbed.sum()
        self.result = np.array([alive, draws, depth])
