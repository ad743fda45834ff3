"""The sort workload, and the check of its order."""

from dataclasses import dataclass
from functools import cached_property

from kernelwatt.api.problem import Verdict
from kernelwatt.workloads.keys.keyed import Columns, Keyed


@dataclass(frozen=True)
class Sort(Keyed):
    """Put n unsigned keys in ascending order."""

    @cached_property
    def _checksums(self) -> list[int]:
        """The input's, once a check has worked it out."""
        return []

    def judge(self, result: Columns) -> Verdict:
        faults = []
        keys_alone = Columns(result.arrays[:1], result.device)
        if falls := sum(int((keys[1:] < keys[:-1]).sum()) for (keys,) in keys_alone.chunks(1)):
            faults.append(f"{falls} of {self.n} keys are less than the one before")
        if not self._checksums:
            self._checksums.append(Columns([*self.inputs.values()], result.device).checksum())
        if result.checksum() != self._checksums[0]:
            faults.append(f"these are not the input's {' with their '.join(self.columns)}")
        places = {"smallest": 0, "middle": self.n // 2, "largest": self.n - 1}
        return Verdict({name: result.at(index) for name, index in places.items()}, faults)
