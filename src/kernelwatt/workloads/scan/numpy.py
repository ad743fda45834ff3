"""NumPy's cumulative sum."""

import numpy as np

from kernelwatt.workloads.keys.backends import ScanBackend


class Numpy(ScanBackend):
    note = "NumPy's cumsum, on one thread."

    def run(self) -> None:
        self.sums[0] = 0
        np.cumsum(self.keys[:-1], dtype=np.uint32, out=self.sums[1:])
