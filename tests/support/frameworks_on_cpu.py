"""Run the rng and slab backends of one framework on the CPU, and print what went wrong as JSON.

This needs a process of its own. Triton's interpreter must be switched on before Triton is
imported, and a loaded framework changes how a process measures other backends.
"""

import json
import sys
from unittest import mock

import numpy as np

from kernelwatt.catalog.discovery import workloads
from kernelwatt.catalog.validation import load_backend
from kernelwatt.measure.passes import Pass
from kernelwatt.runtimes.host.runtime import HostRuntime
from kernelwatt.runtimes.plugin_runtime import for_plugins
from kernelwatt.workloads.rng.problem import Rng
from kernelwatt.workloads.slab.problem import Slab
from support.independence import look_independent

framework = sys.argv[1]
rng, slab = (load_backend(workloads()[w].backends[framework].module) for w in ("rng", "slab"))
rng_module, slab_module = (sys.modules[backend.__module__] for backend in (rng, slab))
rng_module.DEVICE = slab_module.DEVICE = "cpu"
slab_module.BATCH = 2000  # several batches, and a partial one
device = for_plugins(HostRuntime)()
device.resident_threads = 1024  # two of Triton's programs


def faults_of(backend, problem):
    """Return the check's faults, and one more if a second sample differs from the first."""
    one_pass = Pass(backend, problem, device)
    first = one_pass.run_checked()
    one_pass.prepare_sample()
    one_pass.run()
    return first.faults + ["the second sample differs"] * (one_pass.check() != first)


def triton_reuses_a_counter():
    """Return whether two draws share a Philox counter, in a slab that absorbs nothing.

    The interpreter is too slow to compare the variance over many seeds.
    """
    with mock.patch.object(slab_module, "rand2x_f64", wraps=slab_module.rand2x_f64) as generator:
        tally = Pass(slab, Slab(2048, "f64", layers=3, opacity=1e-12), device).run_through()
    counters = np.concatenate([call.args[1].handle.data for call in generator.call_args_list])
    return 2 * len(set(counters)) != tally.draws


found = {}
for precision in ("f32", "f64"):
    for backend, problem in [
        (rng, Rng(1, precision, 0)),
        (rng, Rng(8195, precision, 2**63 - 1)),
        (slab, Slab(1, precision, 0)),
        (slab, Slab(4097, precision, 2**63 - 1, 3, 0.25, 2.0)),
        (slab, Slab(1023, precision, 1, 2, 1e12, 1e-12)),
    ]:
        found[repr(problem)] = faults_of(backend, problem)
    if framework != "triton":
        for backend, problem in (rng, Rng(8195, precision)), (slab, Slab(8195, precision)):
            is_independent = look_independent(backend, problem, device)
            found[f"{problem} over many seeds"] = [] if is_independent else ["wrong variance"]
if framework == "triton":
    found["counters"] = ["one is used twice"] * triton_reuses_a_counter()
if framework != "torch":  # on the CPU, PyTorch has another generator, with a 32-bit seed
    low, high = (Pass(rng, Rng(1, "f32", seed), device).run_through() for seed in (1, 2**32 + 1))
    found["seeds"] = ["the upper half is ignored"] * bool(low[0] == high[0])
print(json.dumps(found))
