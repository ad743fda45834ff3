"""Plain Numba CUDA: each thread follows one history after another."""

import math
from typing import Any

import numpy as np
from numba import cuda
from numba.cuda.random import xoroshiro128p_uniform_float32, xoroshiro128p_uniform_float64

from kernelwatt.api.backend import Backend
from kernelwatt.api.problem import Array
from kernelwatt.api.runtime import BLOCK_THREADS
from kernelwatt.workloads.common.block_sum import add_block
from kernelwatt.workloads.generators.xoroshiro_states import States
from kernelwatt.workloads.scattering._scatter import scatter
from kernelwatt.workloads.scattering._turn import ONE, TWO
from kernelwatt.workloads.scattering.problem import (
    ABSORBED,
    FATES,
    REFLECTED,
    TRANSMITTED,
    Medium,
    Scattering,
)


@cuda.jit(cache=True)
def clear(counts: Array) -> None:
    counts[cuda.grid(1)] = 0


@cuda.jit(device=True)
def uniform(states: Array, like: Any) -> Any:
    if isinstance(like, np.float32):
        return xoroshiro128p_uniform_float32(states, cuda.grid(1))
    return xoroshiro128p_uniform_float64(states, cuda.grid(1))


@cuda.jit(device=True)
def history(states: Array, medium: Medium, emits: bool) -> int:
    tau = medium.tau
    z, mu = type(tau)(0), type(tau)(1)
    if emits:
        z, mu = tau * uniform(states, tau), TWO * uniform(states, tau) - ONE
    while True:
        z -= mu * math.log(uniform(states, tau))  # u = 0 gives infinity, which leaves
        if not 0 <= z <= tau:
            return REFLECTED if mu < 0 else TRANSMITTED
        if uniform(states, tau) <= medium.absorption:
            return ABSORBED
        mu = scatter(medium, mu, uniform(states, tau), uniform(states, tau))


@cuda.jit(cache=True)
def follow(states: Array, counts: Array, n: int, medium: Medium, emits: bool) -> None:
    reflected = transmitted = absorbed = 0
    for _ in range(cuda.grid(1), n, cuda.gridsize(1)):
        fate = history(states, medium, emits)
        reflected += fate == REFLECTED
        transmitted += fate == TRANSMITTED
        absorbed += fate == ABSORBED
    scratch = cuda.shared.array(BLOCK_THREADS, np.int64)
    add_block(counts, REFLECTED, reflected, scratch)
    add_block(counts, TRANSMITTED, transmitted, scratch)
    add_block(counts, ABSORBED, absorbed, scratch)


class NumbaCuda(Backend[Scattering]):
    runtime = "cuda"
    note = "xoroshiro128+, seeded on the host, on the same grid as cuda."
    outputs = ("counts",)

    def footprint(self) -> int:
        return self.device.stride_grid(self.problem.n).size * States.BYTES_A_THREAD

    def allocate(self) -> None:
        self.grid = self.device.stride_grid(self.problem.n)
        self.states = States(self.grid.size)
        self.counts = cuda.device_array(len(FATES), np.int64)

    def seed(self) -> None:
        self.states.seed(self.problem.seed)

    def restore(self) -> None:
        self.states.rewind(self.problem.seed)

    def run(self) -> None:
        p = self.problem
        clear[1, len(FATES)](self.counts)
        follow[self.grid](self.states.array, self.counts, p.n, p.medium, p.emits)

    def download(self) -> Array:
        return self.counts.copy_to_host()
