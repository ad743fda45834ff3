"""Solve a problem in Numba's CUDA simulator, which must be switched on before Numba is imported.

The arguments are a workload, BACKEND or BACKEND:GENERATOR, n and any plugins.
"""

import json
import sys

import numpy as np
from numba.cuda import libdevice

from kernelwatt.catalog.validation import load_backend
from kernelwatt.config.study import workloads_with
from kernelwatt.measure.passes import Pass
from kernelwatt.runtimes.host.runtime import HostRuntime
from kernelwatt.workloads.generators import xoroshiro_states


class Simulator(HostRuntime):
    """A runtime for the simulator's arrays, which imitate device arrays."""

    def __init__(self):
        self.resident_threads = 512

    def view(self, array):
        return array if isinstance(array, np.ndarray) else array.copy_to_host()

    def poison(self, array):
        array.copy_to_device(
            np.full(array.nbytes, 0xFF, np.uint8).view(array.dtype).reshape(array.shape)
        )


# The simulator has only stubs for libdevice.
libdevice.rsqrt = libdevice.rsqrtf = lambda square: 1 / np.sqrt(square)
# It compiles Numba's generator in object mode, which takes far longer than running it as Python.
for name, function in list(vars(xoroshiro_states.random).items()):
    if hasattr(function, "py_func"):
        setattr(xoroshiro_states.random, name, function.py_func)

workload, backend, n = workloads_with(sys.argv[4:])[sys.argv[1]], sys.argv[2], int(sys.argv[3])
backend, _, generator = backend.partition(":")
named = {"generator": generator} if generator else {}
verdicts = []
for precision in workload.problem.precisions:
    params = {"slab": {"layers": 3}, "life": {"steps": 1}, "nbody": {"steps": 1}}
    params["dsmc"] = {"gas": "nitrogen", "temperature": 1e4, "steps": 2, "particles_per_cell": 2}
    params["voxel"] = {"gate_ns": 0.03, "reflect": True}
    problem = workload.problem(n, precision, **params.get(workload.name, {}), **named)
    one_pass = Pass(load_backend(workload.backends[backend].module), problem, Simulator())
    verdicts.append(one_pass.run_checked().faults)
print(json.dumps(verdicts))
