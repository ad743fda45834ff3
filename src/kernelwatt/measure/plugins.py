"""The extra steps that a cell's process takes when the backend is a plugin's."""

import math
import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, cast

import numpy as np

from kernelwatt.api import estimates, reference
from kernelwatt.api.backend import Backend
from kernelwatt.api.errors import BadInput
from kernelwatt.api.problem import Problem, Verdict
from kernelwatt.catalog import importer, sources, untracked_imports, validation
from kernelwatt.measure import isolation
from kernelwatt.measure.job import Job, plugins_of
from kernelwatt.measure.outcomes import outcome_from_verdict, skip_if_too_large
from kernelwatt.measure.passes import Pass
from kernelwatt.measure.smoke_test import SmokeTestError, run_smoke_test
from kernelwatt.records.key import Axes
from kernelwatt.records.kinds import SEARCH
from kernelwatt.records.schema import Outcome
from kernelwatt.runtimes.base import TimedRuntime
from kernelwatt.runtimes.plugin_runtime import jax_uses_gpu

_initial_path: list[str] = []
_initial_modules: set[str] = set()


def load(job: Job, device: TimedRuntime) -> type[Backend[Any]]:
    """Import the plugin's backend, and choose the host's clock if it uses its own streams."""
    assert job["plugin"]
    _initial_path[:] = sys.path
    _initial_modules.update(sys.modules)
    for plugin in plugins_of(job):
        importer.register(plugin)
    backend = validation.load_backend(job["backend_module"])
    if Axes.of(job["record"]).tunables or SEARCH.matches(job["record"]):
        # The reference may be this very backend, and must not run the variant's code.
        cache = Path(job["compile_cache"], "reference")
        reference.isolated = partial(isolation.separate_import, job["problem_module"], cache)
    if device.has_own_memory:
        declared = backend.own_streams
        own_streams = job["plugin"]["makes_streams"] if declared is None else declared
        device.by_host_clock = own_streams or jax_uses_gpu()
    return backend


def guarded(
    job: Job, backend: Any, problem: Problem, device: TimedRuntime, measure: Callable[[], Outcome]
) -> Outcome:
    """Call `measure` after a smoke test, and return its outcome with only JSON's types in it.

    Raises:
        BadInput: The backend fails the smoke test, or imports code that no hash covers.
    """
    assert job["plugin"]
    coarse = None
    if not job["launcher"] and not skip_if_too_large(backend, problem, device):
        try:
            run_smoke_test(backend, problem, device)
        except SmokeTestError as error:
            raise BadInput(f"{job['plugin']['place']}: {backend.__name__} {error}") from None
        # A Monte Carlo backend also runs at a smaller size, to see that its error falls with n.
        if hasattr(problem.check, "needs_seed") and (n := estimates.smaller_size(problem.n)):
            once = Pass(backend, replace(problem, n=n), device)
            once.run_through()
            coarse = estimates.read_estimate(once.backend.download())
            once.free()
    outcome = measure()
    tracked = [sources.locate(name, plugins_of(job)) for name in job["plugin"]["importable"]]
    versions = job["record"]["provenance"]["versions"]
    untracked_imports.check(tracked, versions, _initial_path, _initial_modules)
    if coarse and outcome["status"] == "ok":
        fault = estimates.convergence_fault(coarse, outcome["answer"]["standard_error"])
        if fault:
            return outcome_from_verdict(Verdict({}, [f"its {fault}"]))
    return cast(Outcome, as_json(outcome))


def as_json(value: Any) -> Any:
    """Convert whatever a plugin's check put into its answer, such as arrays, to JSON's types."""
    if isinstance(value, dict):
        return {str(key): as_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(as_json, value))
    if isinstance(value, np.generic) or hasattr(value, "tolist"):
        return as_json(value.tolist())
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if isinstance(value, str | int | None) else str(value)
