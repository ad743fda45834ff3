"""The sort_by_key workload, and the check of its stability."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kernelwatt.api.problem import Array, Verdict
from kernelwatt.workloads.keys.keyed import Columns
from kernelwatt.workloads.sort.problem import Sort

# A value tells where it started, but is not that index: a bare argsort is not the answer.
_SCRAMBLE = 0x9E3779B1
_UNSCRAMBLE = pow(_SCRAMBLE, -1, 2**32)


@dataclass(frozen=True)
class SortByKey(Sort):
    """Sort n 32-bit values by their keys, and keep those of equal keys in their order."""

    columns = ("keys", "values")

    @cached_property
    def values(self) -> Array:
        values = np.arange(self.n, dtype=np.uint32)
        values *= np.uint32(_SCRAMBLE)
        values.flags.writeable = False
        return values

    def judge(self, result: Columns) -> Verdict:
        answer, faults, *_ = super().judge(result)
        swaps = 0
        for keys, values in result.chunks(1):
            starts = values * np.uint32(_UNSCRAMBLE)
            swaps += int(((keys[1:] == keys[:-1]) & (starts[1:] < starts[:-1])).sum())
        if swaps and result.promises_stability:
            faults.append(f"it is not stable: {swaps} neighbours with equal keys changed places")
        return Verdict(answer | {"stable": not swaps}, faults)
