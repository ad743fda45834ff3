"""What a cell's process does besides for a plugin's backend."""

import math
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

import numpy as np

from kernelwatt.api import estimates
from kernelwatt.api.backend import Backend
from kernelwatt.api.errors import BadInput
from kernelwatt.api.problem import Problem, Verdict
from kernelwatt.api.runtime import Runtime
from kernelwatt.catalog import importer, sources, untracked_imports, validation
from kernelwatt.measure.job import Job, plugins_of
from kernelwatt.measure.outcomes import judged, too_large
from kernelwatt.measure.passes import Pass
from kernelwatt.measure.smoke_test import Unsound, rehearse
from kernelwatt.records.schema import Outcome
from kernelwatt.runtimes.plugin_runtime import jax_uses_gpu

_FIRST_PATH, _FIRST_MODULES = list(sys.path), set(sys.modules)


def load(job: Job, device: Runtime) -> type[Backend[Any]]:
    guest = job["guest"]
    assert guest
    for plugin in plugins_of(job):
        importer.admit(plugin)
    backend = validation.backend_in(job["backend_module"], Path(guest["path"]))
    if device.has_own_memory:
        stated = guest["makes_streams"] if backend.own_streams is None else backend.own_streams
        device.by_host_clock = stated or jax_uses_gpu()
    return backend


def own_problem(job: Job) -> type[Problem] | None:
    """None if the workload is one of ours."""
    for plugin in plugins_of(job):
        if job["problem_module"] == f"{plugin.package}.problem":
            return validation.problem_in(job["problem_module"], plugin.folder / "problem.py")
    return None


def watched(
    job: Job, backend: Any, problem: Problem, device: Runtime, protocol: Callable[[], Outcome]
) -> Outcome:
    """The protocol's outcome, as a record can hold it. Raises BadInput if it is unsound."""
    guest, coarse = job["guest"], None
    assert guest
    if not job["launcher"] and not too_large(backend, problem, device):
        try:
            rehearse(backend, problem, device)
        except Unsound as error:
            raise BadInput(f"{guest['place']}: {backend.__name__} {error}") from None
        if hasattr(problem.check, "needs_seed") and (n := estimates.coarser(problem.n)):
            once = Pass(backend, replace(problem, n=n), device)
            once.run_through()
            coarse = estimates.read(once.backend.download())
            once.free()
    outcome = protocol()
    followed = [sources.locate(name, plugins_of(job)) for name in job["sources"]]
    versions = job["record"]["provenance"]["versions"]
    untracked_imports.refuse(followed, versions, _FIRST_PATH, _FIRST_MODULES)
    is_ok = outcome["status"] == "ok"
    if (
        is_ok
        and coarse
        and (fault := estimates.not_falling(coarse, outcome["answer"]["standard_error"]))
    ):
        return judged(Verdict({}, [f"its {fault}"]))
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
