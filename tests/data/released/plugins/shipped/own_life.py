import numpy as np

from kernelwatt import Backend


class Life(Backend):
    workload = "life"
    outputs = ("result",)

    def run(self):
        cells = self.problem.start_bytes.astype(int)
        around = [(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1) if x or y]
        for _ in range(self.problem.generations):
            neighbours = sum(np.roll(cells, shift, (0, 1)) for shift in around)
            cells = (self.problem.fates >> (9 * cells + neighbours)) & 1
        self.result = cells.astype(np.uint8)
