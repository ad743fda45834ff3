"""Solve a problem in Numba's CUDA simulator, which must be switched on before Numba is imported."""

import json
import sys

import numpy as np

from kernelwatt.catalog.entries import class_in, workloads
from kernelwatt.measure.passes import Pass
from kernelwatt.runtimes.host import HostRuntime
from kernelwatt.workloads.backend import Backend


class Simulator(HostRuntime):
    def __init__(self):
        self.resident_threads = 512

    def view(self, array):
        return array.copy_to_host()

    def poison(self, array):
        array.copy_to_device(np.full(array.nbytes, 0xFF, np.uint8).view(array.dtype))


workload, backend, n = workloads()[sys.argv[1]], sys.argv[2], int(sys.argv[3])
verdicts = []
for precision in workload.problem.precisions:
    params = {"layers": 3} if workload.name == "slab" else {}
    problem = workload.problem(n, precision, **params)
    once = Pass(class_in(workload.backends[backend].module, Backend), problem, Simulator())
    verdicts.append(once.run_checked())
print(json.dumps(verdicts))
