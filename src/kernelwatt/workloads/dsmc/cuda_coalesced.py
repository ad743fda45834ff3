"""The cuda backend with a structure of arrays, for coalesced memory access.

This is the second of the four backends that _ladder.py describes.
"""

from kernelwatt.workloads.dsmc._ladder import LadderBackend


class CudaCoalesced(LadderBackend):
    runtime = "cuda"
    note = "The cuda backend, with a structure of arrays."
    is_coalesced = True
