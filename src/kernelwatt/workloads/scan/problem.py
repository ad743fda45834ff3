"""The scan workload, and the check of its sums."""

from dataclasses import dataclass

from kernelwatt.api.problem import Verdict
from kernelwatt.workloads.keys.key_problem import ChunkedArrays, KeyProblem


@dataclass(frozen=True)
class Scan(KeyProblem):
    """Compute the exclusive prefix sums of n keys, modulo 2^32.

    It does almost no arithmetic, so the memory's bandwidth limits its speed.
    """

    def check_values(self, result: ChunkedArrays) -> Verdict:
        """Check that the first sum is 0, and that each later one adds the previous key."""
        faults = []
        if first := result.at(0):
            faults.append(f"the first sum is {first}, not 0")
        both = ChunkedArrays([*result.arrays, self.keys], result.device)
        wrong = sum(int((sums[1:] - sums[:-1] != keys[:-1]).sum()) for sums, keys in both.chunks(1))
        if wrong:
            faults.append(f"{wrong} of {self.n} sums are not the previous sum plus its key")
        return Verdict({"last": result.at(self.n - 1)}, faults)
