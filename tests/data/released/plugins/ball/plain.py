import numpy as np

from kernelwatt import Backend, Estimate


class Plain(Backend):
    outputs = ("share",)

    def seed(self):
        self.generator = np.random.default_rng(self.problem.seed)

    def run(self):
        points = self.generator.random((3, self.problem.n), self.problem.dtype)
        self.share = ((points**2).sum(axis=0) < 1).mean()

    def download(self):
        error = (self.share * (1 - self.share) / self.problem.n) ** 0.5
        return Estimate(value=self.share, standard_error=error)
