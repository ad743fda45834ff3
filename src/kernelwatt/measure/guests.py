"""What a cell's process does besides for a plugin's backend."""

import math
import sys
from pathlib import Path
from typing import Any, cast

import numpy as np

from kernelwatt.catalog import sources
from kernelwatt.measure.job import Job, plugins_of
from kernelwatt.plugins import importer, strays, vetting
from kernelwatt.records.format import Outcome
from kernelwatt.runtimes.base import Runtime
from kernelwatt.workloads.backend import Backend
from kernelwatt.workloads.problem import Problem

_FIRST_PATH = list(sys.path)


def load(job: Job, device: Runtime) -> type[Backend[Any]]:
    guest = job["guest"]
    assert guest
    for plugin in plugins_of(job):
        importer.admit(plugin)
    backend = vetting.backend_in(job["backend_module"], Path(guest["path"]))
    if device.has_own_memory:
        stated = guest["makes_streams"] if backend.own_streams is None else backend.own_streams
        device.by_host_clock = stated or "jax" in sys.modules
    elif guest["is_threaded"] and backend.cpu_threads == 1:
        device.cpu_threads = job["cores"]
    return backend


def own_problem(job: Job) -> type[Problem] | None:
    """None if the workload is one of ours."""
    for plugin in plugins_of(job):
        if job["problem_module"] == f"{plugin.package}.problem":
            return vetting.problem_in(job["problem_module"], plugin.folder / "problem.py")
    return None


def concluded(job: Job, outcome: Outcome) -> Outcome:
    """As a record can hold it. Raises BadInput if its name does not cover all that ran."""
    strays.refuse([sources.locate(name, plugins_of(job)) for name in job["sources"]], _FIRST_PATH)
    return cast(Outcome, _plain(outcome))


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, np.generic) or hasattr(value, "tolist"):
        return _plain(value.tolist())
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if isinstance(value, str | int | None) else str(value)
