"""Step 3 of the optimisation ladder: sort the particles by cell, and the collisions by kind."""

from kernelwatt.workloads.dsmc._ladder import LadderBackend


class CudaSorted(LadderBackend):
    runtime = "cuda"
    note = (
        "The cuda_coalesced backend, with the particles sorted by cell and each block's collisions"
        " sorted by kind."
    )
    is_coalesced = is_sorted = True
