"""The shipped backends, opened in the test's own process."""

import os
import sys
from functools import cache
from unittest import mock

import pytest

from kernelwatt.catalog.discovery import workloads
from kernelwatt.execution import builder
from kernelwatt.measure.process import load_shipped, open_device
from kernelwatt.measure.timing import solve
from kernelwatt.planning import jobs
from kernelwatt.planning.cell import Cell
from kernelwatt.runtimes import devices
from support import needs, shared


def cases(*names):
    """Return the (workload, backend) parameters of these workloads, without the MPI backends.

    Cases that need a GPU are marked. A backend that also runs on the CPU appears again as NAME@cpu.
    """
    return [
        pytest.param(w, f"{name}@{kind}" if k else name, marks=[pytest.mark.gpu] * (kind == "gpu"))
        for w in names
        for name, backend in workloads()[w].backends.items()
        for k, kind in enumerate(backend.device_kinds)
        if not backend.has_ranks
    ]


def assert_ok(backend_class, problem, device):
    """Solve `problem`, assert that the check passes, and return the answer."""
    outcome = solve(backend_class, problem, device)
    assert outcome["status"] == "ok", (problem, outcome)
    return outcome["answer"]


@cache
def opened(workload_name, backend_name, precision, builds, catalog=workloads):
    """Build a backend if necessary, and return its class and its open device."""
    workload = catalog()[workload_name]
    name, _, kind = backend_name.partition("@")
    entry = workload.backends[name]
    device = devices.select(kind, [entry.platform])[0] if kind else entry.devices[0]
    cell = Cell(workload, entry, workload.problem(1, precision), device)
    if cell.skip_reason:
        needs.lacking(cell.skip_reason)
    job = jobs.job_for(cell, builds)
    if build := job["build"]:
        with shared.locked(build["library"]):
            assert builder.build_if_missing(build) == ""
    runtime = open_device(job)
    backend_class = load_shipped(job, runtime)
    if "jax" in entry.sources.required:
        # JAX's pool cannot be emptied, and would keep most of the GPU from the later tests.
        with mock.patch.dict(os.environ, XLA_PYTHON_CLIENT_ALLOCATOR="platform"):
            sys.modules["jax"].devices()
    return backend_class, runtime
