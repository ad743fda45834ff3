"""The copy-bandwidth problem. A device's ceiling is the rate of its fastest backend."""

from dataclasses import dataclass

from kernelwatt.api.problem import Demand
from kernelwatt.workloads.ceilings.write.problem import Write


@dataclass(frozen=True)
class Copy(Write):
    """Copy n words within the device's memory. Bytes read and bytes written both count."""

    @property
    def work(self) -> int:
        return 2 * self.output_bytes

    @property
    def demand(self) -> Demand:
        return Demand(self.output_bytes, self.output_bytes)
