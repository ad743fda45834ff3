"""Tuned Numba CUDA: one launch, in which each thread takes its particles through every layer."""

import math
from typing import Any

import numpy as np
from numba import cuda
from numpy import float32, int32, int64

from kernelwatt.api.backend import Backend
from kernelwatt.api.problem import Array
from kernelwatt.api.runtime import BLOCK_THREADS, Grid
from kernelwatt.workloads.common.block_sum import block_atomic_add
from kernelwatt.workloads.generators import bits
from kernelwatt.workloads.slab.problem import Slab, Tally

BATCH = 2**14
"""How many particles' depths a thread sums as floats before it converts the sum to fixed point."""

philox = cuda.jit(bits.philox, device=True)
xoshiro = cuda.jit(bits.xoshiro, device=True)
unit_f64 = cuda.jit(bits.unit_f64, device=True)


@cuda.jit(cache=True)
def clear(totals: Array) -> None:
    totals[cuda.threadIdx.x] = 0


def build_kernel(single: bool) -> Any:
    """Build the kernel for f32 (`single`) or f64."""
    real = np.float32 if single else np.float64

    @cuda.jit(cache=True, fastmath=single)
    def follow(
        totals: Array, share: int, extra: int, layers: int, limit: Any, scale: Any, seed: int
    ) -> None:
        """Add the number transmitted, the draws and the fixed-point depth to `totals`.

        Distances are left as log2(u): a particle is absorbed if that is above `limit`.
        """
        thread = cuda.grid(1)
        state = philox(thread, 0, seed)
        waiting = share + (1 if thread < extra else 0)
        transmitted = draws = depth = 0
        while waiting > 0:
            alive = int32(min(waiting, BATCH))
            waiting -= int(alive)
            layer = 0
            while layer < layers and alive > 0:
                draws += int(alive)
                absorbed, total, left = real(0), real(0), alive
                while left != 0:
                    word, state = xoshiro(state)
                    if single:
                        u = float32(word) * float32(2.0**-32) + float32(2.0**-33)
                    else:
                        low, state = xoshiro(state)
                        u = 1 - unit_f64(word, low)
                    log2_u = real(math.log2(u))
                    if log2_u > limit:
                        absorbed += real(1)
                        total += log2_u
                    left = int32(left - int32(1))
                alive = int32(alive - int32(absorbed))
                depth += int(total * scale + real(0.5))
                layer += 1
            transmitted += int(alive)
        scratch = cuda.shared.array(BLOCK_THREADS, int64)
        block_atomic_add(totals, 0, transmitted, scratch)
        block_atomic_add(totals, 1, draws, scratch)
        block_atomic_add(totals, 2, depth, scratch)

    return follow


KERNELS = {"f32": build_kernel(single=True), "f64": build_kernel(single=False)}


class NumbaCudaTuned(Backend[Slab]):
    runtime = "cuda"
    note = (
        "xoshiro128+ seeded by Philox, in one launch. Distances are compared as log2(u), in f32 by"
        " the hardware's approximation (absolute error 2^-22 near 1), and added in fixed point."
    )
    outputs = ("totals",)
    grid: Grid

    def allocate(self) -> None:
        slab = self.problem
        threads = min(-(-slab.n // 32), self.device.resident_threads)
        self.grid = Grid.covering(threads)
        self.totals = cuda.device_array(3, np.int64)
        self.limit = -slab.tau / math.log(2)
        # Depths are summed in fixed point, which avoids f64 arithmetic. An absorbed particle's
        # |log2(u)| is below both |limit| and 64, so with this scale n of them sum to less than
        # 2^62.
        self.scale = -(2.0 ** (62 - math.ceil(math.log2(slab.n * min(1 - self.limit, 64)))))

    def run(self) -> None:
        slab = self.problem
        clear[1, 3](self.totals)
        KERNELS[slab.precision][self.grid](
            self.totals,
            *divmod(slab.n, self.grid.size),
            slab.layers,
            slab.dtype(self.limit),
            slab.dtype(self.scale),
            slab.seed,
        )

    def download(self) -> Tally:
        transmitted, draws, depth = self.totals.copy_to_host()
        return Tally(transmitted, draws, depth / -self.scale * math.log(2) / self.problem.opacity)
