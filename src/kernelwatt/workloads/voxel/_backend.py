"""The arrays that the GPU kernels of voxel read and write."""

import numpy as np

from kernelwatt.api.backend import Backend
from kernelwatt.api.runtime import Grid
from kernelwatt.workloads.voxel._layout import TOTALS, Setup, media_table, scene_bytes
from kernelwatt.workloads.voxel._tally import Tally
from kernelwatt.workloads.voxel.problem import Voxel


class GpuBackend(Backend[Voxel]):
    """A backend that keeps the scene, the map and the totals in the GPU's memory."""

    outputs = ("map", "totals")
    must_restore = False
    grid: Grid

    def footprint(self) -> int:
        return self.problem.output_bytes + scene_bytes(self.problem.model)

    def allocate(self) -> None:
        scene, malloc = self.problem.model, self.device.malloc
        self.labels = malloc(scene.labels.shape, np.uint8)
        self.media = malloc((len(scene.media), 4), self.problem.dtype)
        self.emitters = malloc(max(len(scene.emitting_voxels), 1), np.int32)
        self.map = malloc(scene.labels.shape, np.float64)
        self.totals = malloc(len(TOTALS), np.float64)

    def upload(self) -> None:
        scene, real = self.problem.model, self.problem.dtype
        setup = Setup.of(scene, real).as_struct()
        self.scene_arguments = setup, self.labels, self.media, self.emitters
        self.device.copy(self.labels, scene.labels)
        self.device.copy(self.media, media_table(scene, real))
        if len(scene.emitting_voxels):
            self.device.copy(self.emitters, scene.emitting_voxels)

    def download(self) -> Tally:
        return Tally(self.device.fetch(self.map), *self.device.fetch(self.totals))
