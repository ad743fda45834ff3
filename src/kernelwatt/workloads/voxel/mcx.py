"""MCX, the standard code for this problem, through its Python package pmcx.

pmcx is under the GPL, version 3. It is an optional extra, and only this file imports it.
"""

import math
from functools import lru_cache
from typing import Any

import numpy as np
import pmcx

from kernelwatt.api.backend import Backend
from kernelwatt.api.self_timed import SelfTimed
from kernelwatt.workloads.voxel._scene import Scene
from kernelwatt.workloads.voxel._tally import Tally
from kernelwatt.workloads.voxel.problem import Voxel

NO_GATE_S = 1e10


@lru_cache(maxsize=1)
def scene_settings(scene: Scene) -> dict[str, Any]:
    """Return the scene as MCX takes it. This is cached, so that MCX's time does not include it."""
    gate_s = min(scene.gate_ns * 1e-9, NO_GATE_S)
    return source_settings(scene) | {
        "vol": np.asfortranarray(scene.labels),
        "prop": np.array(scene.media, np.float32),
        "unitinmm": scene.voxel_mm,
        "issrcfrom0": 1,
        "tstart": 0,
        "tend": gate_s,
        "tstep": gate_s,
        "isreflect": int(scene.reflects),
        "isspecular": 0,
        "outputtype": "energy",
        "isnormalized": 0,
        "issavedet": 0,
        "autopilot": 1,  # on an H200 this beat each fixed number of threads that we tried
        "flog": "none",
    }


def source_settings(scene: Scene) -> dict[str, Any]:
    """Return MCX's settings for the scene's source."""
    source = scene.source
    if source.kind == "emission":
        emits = np.isin(scene.labels, source.emitters)
        spans = [np.flatnonzero(emits.any(axis=others)) for others in ((1, 2), (0, 2), (0, 1))]
        pattern = emits[tuple(slice(span[0], span[-1] + 1) for span in spans)]
        return {
            "srctype": "pattern3d",
            "srcpos": [float(span[0]) for span in spans],
            "srcdir": [0, 0, 1, math.nan],  # a focal length of NaN means isotropic
            "srcparam1": [*pattern.shape, 0],
            "srcpattern": pattern.astype(np.float32).reshape((len(pattern), -1), order="F"),
        }
    return {
        "srctype": source.kind,
        "srcpos": list(source.position),
        "srcdir": list(source.direction),
        "srcparam1": [source.radius, 0, 0, 0],
    }


class Mcx(SelfTimed, Backend[Voxel]):
    runtime = "cuda"
    note = (
        "MCX through pmcx, with its own choice of threads, no detectors and no normalisation. The"
        " kernel time is from MCX's own timer, and the total time is the whole call. It counts"
        " expired weight as escaped."
    )
    outputs = ("deposits", "weights")
    timer_step_s = 1e-3
    frees_while_running = True

    def footprint(self) -> int:
        return 16 * int(self.problem.model.labels.size)

    def run(self) -> None:
        p, settings = self.problem, scene_settings(self.problem.model)
        seed = p.seed % (2**31 - 1) + 1  # 0 would seed MCX from the clock
        result = pmcx.run(settings | {"nphoton": p.n, "seed": seed})
        stat = result["stat"]
        self.deposits = result["flux"][..., 0]
        self.weights = np.array([stat["energyabs"], stat["energytot"] - stat["energyabs"]])
        self.kernel_s = stat["runtime"] * self.timer_step_s

    def download(self) -> Tally:
        return Tally(self.deposits, self.weights[0], self.weights[1], expired=None)
