"""The sort workload, and the check of its order."""

from dataclasses import dataclass
from functools import cached_property

from kernelwatt.api.problem import Verdict
from kernelwatt.workloads.keys.key_problem import ChunkedArrays, KeyProblem


@dataclass(frozen=True)
class Sort(KeyProblem):
    """Put n unsigned keys in ascending order.

    Its speed depends on how the keys are distributed, which a parameter chooses.
    """

    @cached_property
    def _checksums(self) -> list[int]:
        """A cache for the input's checksum, which is empty until the first check."""
        return []

    def check_values(self, result: ChunkedArrays) -> Verdict:
        """Check that the keys ascend, and that the result is a permutation of the input."""
        faults = []
        keys_alone = ChunkedArrays(result.arrays[:1], result.device)
        if descents := sum(int((keys[1:] < keys[:-1]).sum()) for (keys,) in keys_alone.chunks(1)):
            faults.append(f"{descents} of {self.n} keys are less than the previous key")
        if not self._checksums:
            self._checksums.append(ChunkedArrays([*self.inputs.values()], result.device).checksum())
        if result.checksum() != self._checksums[0]:
            faults.append(f"these are not the input's {' with their '.join(self.columns)}")
        places = {"smallest": 0, "middle": self.n // 2, "largest": self.n - 1}
        return Verdict({name: result.at(index) for name, index in places.items()}, faults)
