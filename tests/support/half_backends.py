"""Backends in f16 and bf16 for each array library, measured as a plugin's cells are.

`python -m support.half_backends DEVICE LIBRARY...` prints what became of each, as JSON. It is a
process of its own, because a loaded framework changes how later cells are measured.
"""

import json
import logging
import sys
from functools import cached_property
from importlib import import_module

import gallery
import numpy as np

from kernelwatt import Backend, Problem, close_to
from kernelwatt.api.arrays import to_torch
from kernelwatt.catalog.validation import load_backend
from kernelwatt.config.study import workloads_with
from kernelwatt.runtimes import devices
from kernelwatt.runtimes.host.runtime import HostRuntime
from kernelwatt.runtimes.plugin_runtime import for_plugins
from kernelwatt.shipped import ROOT

N = 2**14


class Parabola(Problem):
    """x² − x, which cancels near x = 1."""

    unit = "number"
    check = close_to(lambda problem: problem.x.astype(float) * (problem.x.astype(float) - 1))

    @cached_property
    def x(self):
        return np.random.default_rng(7).standard_normal(self.n).astype(self.dtype)


def put(library, array, on_gpu):
    if library == "torch":
        return to_torch(array).to("cuda" if on_gpu else "cpu", copy=True)
    if library == "numba":
        from numba import cuda

        return cuda.to_device(array.view(np.int16)).view(array.dtype)  # it cannot copy bfloat16
    return import_module("jax.numpy" if library == "jax" else library).array(array)


def cases(library, precision):
    """Return an honest backend, one that is 5% off, and one that only writes its output once."""

    class Honest(Backend):
        solves, outputs, scale = Parabola, ("y",), 1

        def upload(self):
            self.x = put(library, self.problem.x, self.device.has_own_memory)

        def run(self):
            self.y = (self.x * self.x - self.x) * self.scale

    class Scaled(Honest):
        scale = 1.05

    class Once(Honest):
        def run(self):
            if not hasattr(self, "y"):
                super().run()

    Honest.precision = precision
    return Honest, Scaled, Once


def check_arrays(library, precision, device):
    """Viewing, fetching and poisoning keep the type, and reach the array's own memory."""
    values = Parabola(12, precision).x.reshape(3, 4)
    array = put(library, values, device.has_own_memory)
    assert device.view(array).dtype == device.fetch(array).dtype == values.dtype
    assert device.fetch(array).tobytes() == values.tobytes()
    target = device.malloc(values.shape, values.dtype)
    device.copy(target, device.view(array))
    assert device.fetch(target).tobytes() == values.tobytes()
    if library != "jax":
        device.poison(array[:, 1])
        assert (np.isnan(device.fetch(array)) == [False, True, False, False]).all()
        device.poison(array)
        assert np.isnan(device.fetch(array)).all()


def outcomes(library, device):
    """Return the status of each case, by a name such as "torch bf16 Honest"."""
    found = {}
    for precision in ("f16", "bf16"):
        try:
            check_arrays(library, precision, device)
            for backend in cases(library, precision) if library != "numba" else ():
                device.by_host_clock = library == "jax"
                name = f"{library} {precision} {backend.__name__}"
                found[name] = gallery.measured(backend, device, N)
        except Exception as error:  # report it, and go on to the others
            logging.exception("%s in %s", library, precision)
            found[f"{library} {precision}"] = f"raised {error!r}"
    return found


def matmul_outcomes(library, device):
    """Return the status of the example's backend for this library, in each precision."""
    matmul = workloads_with([str(ROOT / "examples" / "matmul")])["matmul"]
    backend, found = load_backend(matmul.backends[library].module), {}
    backend.solves = matmul.problem
    for backend.precision in matmul.problem.precisions:
        device.by_host_clock = False
        found[f"{library} {backend.precision} matmul"] = gallery.measured(backend, device, 250)
    return found


def surprises(found):
    """Return the outcomes that are not what their names promise."""
    return {
        name: status
        for name, status in found.items()
        if not status.startswith("wrong" if name.endswith(("Scaled", "Once")) else "ranked")
    }


if __name__ == "__main__":
    kind, *libraries = sys.argv[1:]
    results = {}
    if kind == "gpu":
        from kernelwatt.runtimes.cuda.runtime import CudaRuntime

        runtime = for_plugins(CudaRuntime)({"uuid": devices.gpus()[0].uuid})
    else:
        runtime = for_plugins(HostRuntime)()
    # A probe of the audit that raises is only logged.
    handler = logging.Handler()
    handler.emit = lambda entry: results.update({entry.getMessage(): handler.format(entry)})
    logging.getLogger().addHandler(handler)
    for name in libraries:
        import_module(name)
        results |= outcomes(name, runtime)
        if kind == "gpu" and name in ("cupy", "torch"):
            results |= matmul_outcomes(name, runtime)
    print(json.dumps(results))
