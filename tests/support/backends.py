"""The shipped backends, opened in the test's own process."""

from functools import cache

import pytest

from kernelwatt.catalog.discovery import workloads
from kernelwatt.catalog.validation import load_backend
from kernelwatt.execution import builder
from kernelwatt.measure.process import open_device
from kernelwatt.measure.timing import solve
from kernelwatt.planning import jobs
from kernelwatt.planning.cell import Cell
from kernelwatt.runtimes import devices
from support import needs, shared


def cases(*names):
    """(workload, backend) of one process for pytest, marked where a GPU is needed.

    A backend that runs on either kind of device comes twice, once as NAME@cpu.
    """
    return [
        pytest.param(w, f"{name}@{kind}" if k else name, marks=[pytest.mark.gpu] * (kind == "gpu"))
        for w in names
        for name, backend in workloads()[w].backends.items()
        for k, kind in enumerate(backend.device_kinds)
        if not backend.has_ranks
    ]


def assert_ok(kind, problem, device):
    outcome = solve(kind, problem, device)
    assert outcome["status"] == "ok", (problem, outcome)
    return outcome["answer"]


@cache
def opened(workload_name, backend_name, precision, builds, catalog=workloads):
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
    return load_backend(entry.module), open_device(job)
