import numpy as np

from kernelwatt import Backend


class Sort(Backend):
    workload = "sort"
    outputs = ("result",)

    def run(self):
        self.result = np.sort(self.problem.keys)
