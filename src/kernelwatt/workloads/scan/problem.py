"""The scan workload, and the check of its sums."""

from dataclasses import dataclass

from kernelwatt.api.problem import Verdict
from kernelwatt.workloads.keys.keyed import Columns, Keyed


@dataclass(frozen=True)
class Scan(Keyed):
    """Give each of n keys the sum of those before it, modulo 2^32."""

    def judge(self, result: Columns) -> Verdict:
        """Sums that start at 0, and each step by their key, are the only right ones."""
        faults = [f"the first sum is {result.at(0)}, not 0"] * (result.at(0) != 0)
        both = Columns([*result.arrays, self.keys], result.device)
        wrong = sum(int((sums[1:] - sums[:-1] != keys[:-1]).sum()) for sums, keys in both.chunks(1))
        if wrong:
            faults.append(f"{wrong} of {self.n} sums are not the one before plus its key")
        return Verdict({"last": result.at(self.n - 1)}, faults)
