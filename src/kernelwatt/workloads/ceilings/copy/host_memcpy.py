"""Copy on the CPU with the C library's memcpy, which may use non-temporal stores."""

import numpy as np

from kernelwatt.workloads.ceilings.copy._buffers import CopyBackend
from kernelwatt.workloads.ceilings.threads import CORES, on_every_core


class HostMemcpy(CopyBackend):
    cpu_threads = CORES

    def run(self) -> None:
        on_every_core(np.copyto, self.words, self.source)
