"""Plain Numba CUDA: each thread follows one photon's history after another."""

import math

import numpy as np
from numba import cuda

from kernelwatt.api.backend import Backend
from kernelwatt.api.problem import Array
from kernelwatt.api.runtime import BLOCK_THREADS, Grid
from kernelwatt.workloads.common.block_sum import block_atomic_add
from kernelwatt.workloads.generators.xoshiro import seed_state
from kernelwatt.workloads.voxel._history import ALIVE, advance, launch
from kernelwatt.workloads.voxel._layout import (
    ABSORBED,
    ESCAPED,
    EXPIRED,
    TOTALS,
    Setup,
    media_table,
    scene_bytes,
)
from kernelwatt.workloads.voxel._tally import Tally
from kernelwatt.workloads.voxel.problem import Voxel


@cuda.jit(cache=True)
def clear(values: Array) -> None:
    for i in range(cuda.grid(1), values.size, cuda.gridsize(1)):
        values[i] = 0


@cuda.jit(cache=True)
def follow(
    deposits: Array,
    totals: Array,
    n: int,
    setup: Setup,
    labels: Array,
    media: Array,
    emitters: Array,
    seed: int,
) -> None:
    state = cuda.local.array(4, np.uint32)
    seed_state(state, cuda.grid(1), 0, seed)
    absorbed = escaped = expired = 0.0
    for _ in range(cuda.grid(1), n, cuda.gridsize(1)):
        photon = launch(state, setup, emitters)
        while photon.fate == ALIVE:
            voxel = photon.voxel
            photon, lost = advance(state, photon, setup, labels, media)
            if lost > 0:
                cuda.atomic.add(deposits, voxel, np.float64(lost))
        absorbed -= math.expm1(-photon.depth)
        if photon.fate == ESCAPED:
            escaped += math.exp(-photon.depth)
        else:
            expired += math.exp(-photon.depth)
    scratch = cuda.shared.array(BLOCK_THREADS, np.float64)
    block_atomic_add(totals, ABSORBED, absorbed, scratch)
    block_atomic_add(totals, ESCAPED, escaped, scratch)
    block_atomic_add(totals, EXPIRED, expired, scratch)


class NumbaCuda(Backend[Voxel]):
    runtime = "cuda"
    note = (
        "The numba_cpu backend's code and generator, with the same launch grid as cuda. Every step"
        " adds to one f64 map."
    )
    outputs = ("map", "totals")
    must_restore = False

    def footprint(self) -> int:
        return self.problem.output_bytes + scene_bytes(self.problem.model)

    def allocate(self) -> None:
        self.grid = self.device.stride_grid(self.problem.n)
        self.map = cuda.device_array(self.problem.model.labels.size, np.float64)
        self.totals = cuda.device_array(len(TOTALS), np.float64)

    def upload(self) -> None:
        scene, real = self.problem.model, self.problem.dtype
        arrays = scene.labels, media_table(scene, real), scene.emitting_voxels
        self.scene = Setup.of(scene, real), *map(cuda.to_device, arrays)

    def run(self) -> None:
        p = self.problem
        clear[Grid.covering(min(self.map.size, self.device.resident_threads))](self.map)
        clear[1, len(TOTALS)](self.totals)
        deposits = self.map.reshape(p.model.labels.shape)
        follow[self.grid](deposits, self.totals, p.n, *self.scene, p.seed)

    def download(self) -> Tally:
        deposits = self.map.copy_to_host().reshape(self.problem.model.labels.shape)
        return Tally(deposits, *self.totals.copy_to_host())
