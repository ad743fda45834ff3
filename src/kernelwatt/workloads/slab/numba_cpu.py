"""Vectorised Numba on every CPU core: layer by layer, one tile of random numbers at a time."""

from typing import Any

import numba
import numpy as np

from kernelwatt.api.backend import Backend
from kernelwatt.api.problem import Array
from kernelwatt.workloads.generators.philox_tiles import TILE, fill_tile
from kernelwatt.workloads.slab._vector_log import log_f32, log_f64
from kernelwatt.workloads.slab.problem import Slab, Tally


@numba.njit(fastmath={"reassoc", "nsz"}, error_model="numpy")
def absorb(uniforms: Array, opacity: Any, thickness: Any) -> tuple[Any, Any]:
    """Return how many of these particles the layer absorbs, and the sum of their depths."""
    real = uniforms.dtype.type
    absorbed, depth = real(0), real(0)  # a float count vectorises at the same width
    minus_path = real(-1) / opacity
    for i in range(len(uniforms)):
        u = real(1) - uniforms[i]  # never 0
        distance = minus_path * (log_f32(u) if isinstance(opacity, np.float32) else log_f64(u))
        inside = real(distance < thickness)
        absorbed += inside
        depth += distance * inside
    return absorbed, depth


@numba.njit(parallel=True, cache=True)
def cross_layer(
    alive: int, stream: int, seed: int, opacity: Any, thickness: Any, tiles: Array
) -> Any:
    """Send `alive` particles through one layer. Return the number absorbed and their depth sum."""
    absorbed, depth = 0, 0.0
    for worker in numba.prange(len(tiles)):
        for index in range(np.int64(worker), -(-alive // TILE), len(tiles)):
            fill_tile(tiles[worker], index, stream, seed)
            count, total = absorb(tiles[worker, : alive - index * TILE], opacity, thickness)
            absorbed += int(count)
            depth += total
    return absorbed, depth


class NumbaCpu(Backend[Slab]):
    note = "Philox4x32-10 and a series for the logarithm (within 3 ulp), vectorised, on every core."
    outputs = ("counts", "depth")

    def allocate(self) -> None:
        self.cpu_threads = numba.get_num_threads()
        self.tiles = np.empty((self.cpu_threads, TILE), self.problem.dtype)
        self.counts = np.empty(2, np.int64)
        self.depth = np.empty(1)

    def run(self) -> None:
        self.follow(self.problem.n, first_stream=0)

    def follow(self, particles: int, first_stream: int) -> None:
        """Take `particles` through all layers. Layer k uses Philox stream `first_stream` + k."""
        slab = self.problem
        medium = slab.dtype(slab.opacity), slab.dtype(slab.thickness)
        alive, draws, depth = particles, 0, 0.0
        for stream in range(first_stream, first_stream + slab.layers):
            absorbed, total = cross_layer(alive, stream, slab.seed, *medium, self.tiles)
            alive, draws, depth = alive - absorbed, draws + alive, depth + total
        self.counts[:] = alive, draws
        self.depth[0] = depth

    def download(self) -> Tally:
        return Tally(self.counts[0], self.counts[1], self.depth[0])
