import numpy as np

from kernelwatt import Backend


class Right(Backend):
    outputs = ("digits",)

    def run(self):
        self.digits = np.arange(self.problem.n, dtype=self.problem.dtype) % 10
