"""The voxel workload: its parameters, and the scene that they describe."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from kernelwatt.api.problem import Demand, MonteCarlo, Verdict, choice_parameter
from kernelwatt.api.runtime import Runtime
from kernelwatt.workloads.voxel import _checks
from kernelwatt.workloads.voxel._benchmarks import BENCHMARKS
from kernelwatt.workloads.voxel._scene import Scene
from kernelwatt.workloads.voxel._tally import Tally


@dataclass(frozen=True)
class Voxel(MonteCarlo):
    """Follow n photon packets through a box of voxels, and map where their weight is absorbed.

    This is Monte Carlo light transport in three dimensions, as MCX does it for tissue.
    """

    unit = "photon"

    scene: str = choice_parameter("scene", BENCHMARKS)

    @cached_property
    def model(self) -> Scene:
        """The scene that the parameters describe."""
        return BENCHMARKS[self.scene]()

    @property
    def output_bytes(self) -> int:
        """The map is summed in f64 at either precision, as an f32 sum would lose small deposits."""
        return 8 * int(self.model.labels.size)

    @property
    def demand(self) -> Demand:
        return Demand(
            read_bytes=self.output_bytes // 8,
            written_bytes=self.output_bytes,
            bound_by="atomic adds to the map, special functions and divergence",
        )

    def typed_result(self, result: Any, device: Runtime) -> Tally:
        return Tally(*result)

    def check(self, result: Tally) -> Verdict:
        return _checks.verdict(result, self.model, self.n, self.precision, self.seed)
