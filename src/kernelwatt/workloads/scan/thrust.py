"""Thrust's exclusive scan."""

from kernelwatt.workloads.keys.backends import ScanBackend


class Thrust(ScanBackend):
    runtime = "cuda"
    note = (
        "Thrust's exclusive_scan, with par_nosync. Its scratch memory comes from a Thrust pool, so"
        " only the first run allocates."
    )

    def run(self) -> None:
        self.device.call("run", self.keys, self.sums, self.problem.n)

    def free(self) -> None:
        self.device.call("empty_pool")
