from kernelwatt.api.problem import Verdict
from kernelwatt.workloads.voxel._scene import Scene
from kernelwatt.workloads.voxel._tally import Tally


def verdict(tally: Tally, scene: Scene, n: int, precision: str, seed: int) -> Verdict:
    raise NotImplementedError
