"""PyOpenCL's exclusive scan."""

from functools import cache
from typing import Any

import numpy as np
from pyopencl.scan import ExclusiveScanKernel

from kernelwatt.runtimes.opencl.runtime import OpenClRuntime
from kernelwatt.workloads.keys.backends import ScanBackend


@cache
def kernel(context: Any) -> Any:
    """Build the scan kernel, once per OpenCL context."""
    return ExclusiveScanKernel(context, np.uint32, "a + b", neutral="0")


class Pyopencl(ScanBackend):
    runtime = "opencl"
    note = (
        "PyOpenCL's ExclusiveScanKernel. Every run takes its scratch memory from a PyOpenCL pool."
    )
    memory_factor = 3.1
    largest_n = 2**31 - 1
    device: OpenClRuntime

    def run(self) -> None:
        kernel(self.device.queue.context)(self.keys, self.sums, allocator=self.device.pool)
