import numpy as np

from kernelwatt import Backend


class Scan(Backend):
    workload = "scan"
    outputs = ("result",)

    def run(self):
        keys = self.problem.keys
        self.result = np.cumsum(keys, dtype=keys.dtype) - keys
