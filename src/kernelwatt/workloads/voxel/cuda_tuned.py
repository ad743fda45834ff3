"""Tuned CUDA C: a warp's lanes share their photons, and add to several copies of the map."""

import math

import numpy as np

from kernelwatt.api.runtime import Grid
from kernelwatt.workloads.voxel._backend import GpuBackend

PHOTONS_PER_THREAD = 96
"""With more, the multiprocessors finish unevenly. With fewer, lanes wait for the last history."""
MAX_THREADS = 2**24
MAX_COPIES = 64
MAX_FAR_BYTES, MAX_NEAR_BYTES = 2**24, 2**30
"""The most memory for the copies of the map that all photons use, and for all copies together.

The first should fit in the L2 cache. Of the other copies, only the part near the source is touched.
"""


class CudaTuned(GpuBackend):
    runtime = "cuda"
    note = (
        "xoshiro128+ seeded by Philox, with the same estimator as the other backends. Deposits go"
        " to copies of the map, whose f32 sums are moved into an f64 map as they grow. In f32 the"
        " special functions are the hardware's approximations."
    )

    @property
    def padded_voxels(self) -> int:
        return math.prod(voxels + 2 for voxels in self.problem.shape)

    @property
    def copies(self) -> tuple[int, int]:
        """The copies of the map for photons near the source and for others, as in cuda_tuned.cu."""
        scene, map_bytes = self.problem.model, self.padded_voxels * self.problem.real_bytes
        source_voxels = max(math.pi * scene.source.radius**2, len(scene.emitting_voxels), 1)
        far = _power_of_two(min(MAX_COPIES, MAX_FAR_BYTES / map_bytes))
        near = _power_of_two(min(MAX_COPIES / source_voxels, MAX_NEAR_BYTES / map_bytes))
        return max(near, far), far

    @property
    def own_photons(self) -> int:
        """The number of photons that this process follows."""
        return self.problem.n

    def footprint(self) -> int:
        voxel_bytes = 2 + self.copies[0] * self.problem.real_bytes
        return super().footprint() + self.padded_voxels * voxel_bytes

    def allocate(self) -> None:
        super().allocate()
        n = self.own_photons
        filling_the_gpu = min(max(n, 1), self.device.resident_threads // 2)
        self.grid = Grid.covering(max(filling_the_gpu, min(n // PHOTONS_PER_THREAD, MAX_THREADS)))
        self.voxels = self.device.malloc(self.padded_voxels, np.uint16)
        self.sums = self.device.malloc(self.copies[0] * self.padded_voxels, self.problem.dtype)

    def run(self) -> None:
        self.follow(first_stream=0)

    def follow(self, first_stream: int) -> None:
        """Follow this process's photons. Its threads use the random streams from `first_stream`."""
        results = self.map, self.totals, self.own_photons
        scratch = self.voxels, self.sums, *self.copies
        streams = first_stream, self.problem.seed
        self.device.call("run", *self.grid, *results, *self.scene_arguments, *scratch, *streams)


def _power_of_two(limit: float) -> int:
    """Return the largest power of two up to `limit`, but at least 1."""
    return 1 << max(int(limit).bit_length() - 1, 0)
