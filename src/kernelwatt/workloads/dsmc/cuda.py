"""Step 1 of the optimisation ladder: a direct port of the serial backend."""

from kernelwatt.workloads.dsmc._ladder import LadderBackend


class Cuda(LadderBackend):
    runtime = "cuda"
    note = (
        "The naive port: an unsorted array of structures, one thread per cell, and rejection"
        " sampling. It uses the serial backend's generator."
    )
