"""The cuda_coalesced backend, with the particles sorted by cell and the collisions by kind.

The kinds are elastic, rotational and vibrational. This is the third of the four backends that
_ladder.py describes.
"""

from kernelwatt.workloads.dsmc._ladder import LadderBackend


class CudaSorted(LadderBackend):
    runtime = "cuda"
    note = (
        "The cuda_coalesced backend, with the particles sorted by cell and each block's collisions"
        " sorted by kind."
    )
    is_coalesced = is_sorted = True
