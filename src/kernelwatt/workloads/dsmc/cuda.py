"""Plain CUDA C: a direct port of the serial backend.

This is the first of the four backends that _ladder.py describes.
"""

from kernelwatt.workloads.dsmc._ladder import LadderBackend


class Cuda(LadderBackend):
    runtime = "cuda"
    note = (
        "The naive port: an unsorted array of structures, one thread per cell, and rejection"
        " sampling. It uses the serial backend's generator."
    )
