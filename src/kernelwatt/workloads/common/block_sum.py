"""Add up a block's values in Numba CUDA, so that only one thread of it needs an atomic."""

from typing import Any

from numba import cuda

from kernelwatt.api.runtime import BLOCK_THREADS


@cuda.jit(device=True)
def add_block(totals: Any, index: int, value: float, scratch: Any) -> None:
    """Add every thread's `value` to `totals[index]`. `scratch` is shared, one slot a thread."""
    lane = cuda.threadIdx.x
    scratch[lane] = value
    half = BLOCK_THREADS // 2
    while half:
        cuda.syncthreads()
        if lane < half:
            scratch[lane] += scratch[lane + half]
        half //= 2
    if lane == 0:
        cuda.atomic.add(totals, index, scratch[0])
    cuda.syncthreads()
