"""A block-wide sum for Numba CUDA, so that each block needs only one atomic add."""

from typing import Any

from numba import cuda

from kernelwatt.api.runtime import BLOCK_THREADS


@cuda.jit(device=True)
def block_atomic_add(totals: Any, index: int, value: float, scratch: Any) -> None:
    """Sum `value` over the block's threads, and atomically add the sum to `totals[index]`.

    Every thread of the block must call it. `scratch` is an array in shared memory with
    BLOCK_THREADS elements.
    """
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
