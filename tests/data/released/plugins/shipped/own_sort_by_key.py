import numpy as np

from kernelwatt import Backend


class SortByKey(Backend):
    workload = "sort_by_key"
    outputs = ("result",)

    def run(self):
        order = np.argsort(self.problem.keys, kind="stable")
        self.result = self.problem.keys[order], self.problem.values[order]

    def download(self):
        return self.result
