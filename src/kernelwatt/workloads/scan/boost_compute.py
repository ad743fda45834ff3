"""Boost.Compute's exclusive scan, on an OpenCL device."""

from kernelwatt.workloads.keys.backends import ScanBackend


class BoostCompute(ScanBackend):
    runtime = "opencl"
    note = (
        "Boost.Compute's exclusive_scan. It allocates its scratch memory inside the timed run,"
        " because the library offers no way to pass it in."
    )
    frees_while_running = True
    largest_n = 2**31 - 1

    def run(self) -> None:
        self.device.call("run", self.keys, self.sums, self.problem.n)
