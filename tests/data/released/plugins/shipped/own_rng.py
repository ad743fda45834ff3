import numpy as np

from kernelwatt import Backend


class Rng(Backend):
    workload = "rng"
    outputs = ("result",)

    def run(self):
        generator = np.random.default_rng(self.problem.seed)
        self.result = generator.random(self.problem.n, self.problem.dtype)
