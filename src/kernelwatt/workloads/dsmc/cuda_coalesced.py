"""Step 2 of the optimisation ladder: a structure of arrays, for coalesced memory access."""

from kernelwatt.workloads.dsmc._ladder import LadderBackend


class CudaCoalesced(LadderBackend):
    runtime = "cuda"
    note = "The cuda backend, with a structure of arrays."
    is_coalesced = True
