"""The cuda_sorted backend, with a fixed-length Markov chain in place of rejection sampling.

This is the last of the four backends that _ladder.py describes.
"""

from kernelwatt.workloads.dsmc._ladder import LadderBackend


class CudaMetropolis(LadderBackend):
    runtime = "cuda"
    note = (
        "The cuda_sorted backend, with internal energy sampled by a Metropolis-Hastings chain of"
        " 10 links. Atoms have no internal energy, so for them it is the same as cuda_sorted."
    )
    is_coalesced = is_sorted = True
    chain_length = 10
