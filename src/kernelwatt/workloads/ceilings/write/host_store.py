"""Write on the CPU with ordinary vector stores, which beat memset on some processors."""

from kernelwatt.workloads.ceilings.threads import on_every_core
from kernelwatt.workloads.ceilings.write.host_memset import HostMemset
from kernelwatt.workloads.ceilings.write.problem import WORD


class HostStore(HostMemset):
    def run(self) -> None:
        on_every_core(lambda part: part.fill(WORD), self.words)
