"""Plain Numba CUDA: one launch per layer, which passes its count of survivors to the next."""

import math
from typing import Any

import numpy as np
from numba import cuda
from numba.cuda.random import xoroshiro128p_uniform_float32, xoroshiro128p_uniform_float64

from kernelwatt.api.backend import Backend
from kernelwatt.api.problem import Array
from kernelwatt.api.runtime import BLOCK_THREADS
from kernelwatt.runtimes.cuda.ptx import HasMainKernel
from kernelwatt.workloads.common.block_sum import block_atomic_add
from kernelwatt.workloads.generators import xorwow
from kernelwatt.workloads.generators.numba_states import states_class
from kernelwatt.workloads.slab.problem import Slab, Tally


@cuda.jit(cache=True)
def start(entering: Array, depth: Array, n: int) -> None:
    """Reset the counts and the depth sum. `entering[k]` counts the particles that reach layer k."""
    entering[0], depth[0] = n, 0
    for layer in range(1, entering.size):
        entering[layer] = 0


def build_kernel(single: bool, use_xorwow: bool = False) -> Any:
    """Build the kernel for f32 (`single`) or f64, and for xoroshiro128+ or XORWOW.

    Numba treats these closure variables as constants, so it compiles away the branches on them.
    """
    real = np.float32 if single else np.float64
    xorwow_uniform = xorwow.uniform_f32 if single else xorwow.uniform_f64

    @cuda.jit(cache=True)
    def cross_layer(
        states: Array, entering: Array, depth: Array, layer: int, opacity: Any, thickness: Any
    ) -> None:
        thread = cuda.grid(1)
        survivors, total = 0, real(0)
        for _ in range(thread, entering[layer], cuda.gridsize(1)):
            if use_xorwow:
                u = xorwow_uniform(states, thread)
            elif single:
                u = xoroshiro128p_uniform_float32(states, thread)
            else:
                u = xoroshiro128p_uniform_float64(states, thread)
            distance = -math.log(u) / opacity  # u = 0 gives infinity, so it survives
            if distance < thickness:
                total += distance
            else:
                survivors += 1
        counts = cuda.shared.array(BLOCK_THREADS, np.int64)
        depths = cuda.shared.array(BLOCK_THREADS, np.float64)
        block_atomic_add(entering, layer + 1, survivors, counts)
        block_atomic_add(depth, 0, total, depths)

    return cross_layer


KERNELS = {"f32": build_kernel(single=True), "f64": build_kernel(single=False)}
XORWOW_KERNELS = {name: build_kernel(name == "f32", use_xorwow=True) for name in KERNELS}


class NumbaCuda(Backend[Slab], HasMainKernel):
    runtime = "cuda"
    note = (
        "Numba's xoroshiro128+, seeded on the host, with the same launch grid as cuda. With"
        " generator set to xorwow, it uses cuRAND's XORWOW algorithm instead, seeded by a hash"
        " (Philox) rather than by skipping ahead."
    )
    outputs = ("entering", "depth")

    @property
    def main_kernel(self) -> Any:
        kernels = XORWOW_KERNELS if self.problem.generator == "xorwow" else KERNELS
        return kernels[self.problem.precision]

    def footprint(self) -> int:
        return (
            self.device.stride_grid(self.problem.n).size
            * states_class(self.problem.generator).BYTES_PER_THREAD
        )

    def allocate(self) -> None:
        self.grid = self.device.stride_grid(self.problem.n)
        self.states = states_class(self.problem.generator)(self.grid.size)
        self.entering = cuda.device_array(self.problem.layers + 1, np.int64)
        self.depth = cuda.device_array(1)

    def seed(self) -> None:
        self.states.seed(self.problem.seed)

    def restore(self) -> None:
        self.states.rewind(self.problem.seed)

    def run(self) -> None:
        slab = self.problem
        medium = slab.dtype(slab.opacity), slab.dtype(slab.thickness)
        cross_layer = self.main_kernel[self.grid]
        start[1, 1](self.entering, self.depth, slab.n)
        for layer in range(slab.layers):
            cross_layer(self.states.array, self.entering, self.depth, layer, *medium)

    def download(self) -> Tally:
        entering = self.entering.copy_to_host()
        return Tally(entering[-1], entering[:-1].sum(), self.depth.copy_to_host()[0])
