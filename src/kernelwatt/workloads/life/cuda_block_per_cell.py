"""CUDA C with a common beginner's mistake: each cell gets its own block of one thread."""

from kernelwatt.workloads.life.cuda import Cuda


class CudaBlockPerCell(Cuda):
    runtime = "cuda"
    note = (
        "The cuda backend's kernel in blocks of one thread, which leaves 31 lanes of every warp"
        " idle."
    )
    block = 1, 1
