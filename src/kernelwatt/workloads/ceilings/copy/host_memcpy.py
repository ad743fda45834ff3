"""The C library's memcpy, which may write past the cache."""

import numpy as np

from kernelwatt.workloads.ceilings.copy._buffers import Buffers
from kernelwatt.workloads.ceilings.threads import CORES, on_every_core


class HostMemcpy(Buffers):
    cpu_threads = CORES

    def run(self) -> None:
        on_every_core(np.copyto, self.words, self.source)
