"""PyOpenCL's radix sort."""

from kernelwatt.workloads.keys.radix_sort import RadixSortBackend


class Pyopencl(RadixSortBackend):
    runtime = "opencl"
    note = (
        "PyOpenCL's RadixSort, at its default of two bits per pass. Each pass takes new arrays"
        " from a PyOpenCL pool."
    )
    memory_factor = 10  # new arrays for each pass, and 16 bytes per key for its scan

    def run(self) -> None:
        self.sort(self.keys)
