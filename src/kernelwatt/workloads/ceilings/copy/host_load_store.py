"""Copy on the CPU with ordinary vector loads and stores, which beat memcpy on some processors."""

import numpy as np

from kernelwatt.workloads.ceilings.copy._buffers import CopyBackend
from kernelwatt.workloads.ceilings.threads import CORES, on_every_core


class HostLoadStore(CopyBackend):
    cpu_threads = CORES

    def run(self) -> None:
        on_every_core(np.positive, self.source, self.words)
