"""Ordinary vector loads and stores, which some processors make faster than memcpy."""

import numpy as np

from kernelwatt.workloads.ceilings.copy._buffers import Buffers
from kernelwatt.workloads.ceilings.threads import CORES, on_every_core


class HostLoadStore(Buffers):
    cpu_threads = CORES

    def run(self) -> None:
        on_every_core(np.positive, self.source, self.words)
