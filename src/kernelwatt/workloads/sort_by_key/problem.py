"""The sort_by_key workload, and the check of its stability."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kernelwatt.api.problem import Array, Verdict
from kernelwatt.workloads.keys.key_problem import ChunkedArrays
from kernelwatt.workloads.sort.problem import Sort

# Each value is its original index times an odd constant. The check can recover the index to test
# stability, but a backend cannot pass by returning a bare argsort.
_SCRAMBLE = 0x9E3779B1
_UNSCRAMBLE = pow(_SCRAMBLE, -1, 2**32)


@dataclass(frozen=True)
class SortByKey(Sort):
    """Sort n 32-bit values by their keys. Values with equal keys keep their original order."""

    columns = ("keys", "values")

    @cached_property
    def values(self) -> Array:
        """The input values, as a read-only array on the host."""
        values = np.arange(self.n, dtype=np.uint32)
        values *= np.uint32(_SCRAMBLE)
        values.flags.writeable = False
        return values

    def check_values(self, result: ChunkedArrays) -> Verdict:
        """Check the order and the contents as `Sort` does, and then that the sort was stable."""
        answer, faults, *_ = super().check_values(result)
        swaps = 0
        for keys, values in result.chunks(1):
            starts = values * np.uint32(_UNSCRAMBLE)
            swaps += int(((keys[1:] == keys[:-1]) & (starts[1:] < starts[:-1])).sum())
        if swaps and result.promises_stability:
            faults.append(f"the sort is not stable: {swaps} adjacent equal keys are out of order")
        return Verdict(answer | {"stable": not swaps}, faults)
