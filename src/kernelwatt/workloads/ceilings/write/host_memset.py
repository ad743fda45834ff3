"""Write on the CPU with the C library's memset, which may use non-temporal stores."""

import ctypes

import numpy as np

from kernelwatt.api.backend import Backend
from kernelwatt.workloads.ceilings.threads import CORES, on_every_core
from kernelwatt.workloads.ceilings.write.problem import BYTE, Write


class HostMemset(Backend[Write]):
    outputs = ("words",)
    cpu_threads = CORES

    def allocate(self) -> None:
        self.words = np.empty(self.problem.n, self.problem.dtype)

    def run(self) -> None:
        on_every_core(lambda part: ctypes.memset(part.ctypes.data, BYTE, part.nbytes), self.words)
