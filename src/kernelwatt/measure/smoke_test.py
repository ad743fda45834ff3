"""Run a plugin's backend on a small problem, to catch mistakes that give plausible times."""

import sys
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from kernelwatt.api.arrays import all_bits_set
from kernelwatt.api.backend import Backend
from kernelwatt.api.errors import BadInput
from kernelwatt.api.precisions import kind_of
from kernelwatt.api.problem import Problem
from kernelwatt.api.runtime import is_writable
from kernelwatt.measure.passes import Pass
from kernelwatt.runtimes.base import TimedRuntime

_METHODS = ("allocate", "seed", "upload", "run", "restore", "poison", "download", "free")


class SmokeTestError(BadInput):
    """A backend failed the smoke test.

    The message continues a sentence about the backend. The caller puts its file, line and name
    first.
    """


def run_smoke_test(
    backend_class: type[Backend[Any]], problem: Problem, device: TimedRuntime
) -> None:
    """Run the backend on the problem's miniature, and raise SmokeTestError for a known mistake.

    The mistakes are that the backend:

    - sets an attribute that hides one of its methods or tunables;
    - changes an input array of the problem;
    - is declared for a GPU, but leaves its PyTorch or JAX work on the CPU;
    - starts a run from data that the previous run left behind;
    - passes the check with poisoned outputs.

    A wrong answer raises nothing here, because the cell's own check reports it.
    """
    small = problem.miniature()
    trial = Pass(backend_class, small, device)
    backend = trial.backend
    for phase in ("allocate", "seed", "upload"):
        _check_nothing_is_hidden(backend)
        getattr(backend, phase)()
    _check_nothing_is_hidden(backend)
    trial.poison()
    device.synchronize()
    before = {name: device.view(array).copy() for name, array in _working_arrays(backend).items()}
    backend.run()
    device.synchronize()
    _check_nothing_is_hidden(backend)
    _check_input_unchanged(small)
    if device.has_own_memory:
        _check_work_is_on_gpu(backend)
    if not trial.check().faults:  # the remaining tests need a right answer
        _check_runs_are_independent(trial, before, device)
        trial.poison()
        if backend.outputs and _passes_check(trial):
            advice = (
                "compute the answer in run, and download its outputs. If it does, NaN fails every"
                " comparison, so the check must test `not error <= limit`"
            )
            raise SmokeTestError(f"passes the check with its outputs poisoned: {advice}")
    del backend, before
    trial.free()


def _working_arrays(backend: Backend[Any]) -> dict[str, Any]:
    """Return the backend's array attributes by name, except for its outputs."""
    own = {name: value for name, value in vars(backend).items() if name not in backend.outputs}
    return {k: v for k, v in own.items() if is_writable(v) or hasattr(v, "block_until_ready")}


def _passes_check(trial: Pass) -> bool:
    with suppress(Exception), np.errstate(all="ignore"):
        return not trial.check().faults
    return False


def _check_nothing_is_hidden(backend: Backend[Any]) -> None:
    """Raise if the instance has an attribute in place of one of its methods or tunables."""
    for name in _METHODS:
        if name in vars(backend):
            raise SmokeTestError(
                f"sets self.{name}, which hides its method of that name: rename it"
            )
    tunables = getattr(backend, "tunables", None)
    for name in tunables.keys() & vars(backend).keys() if isinstance(tunables, dict) else ():
        given = getattr(type(backend), name, None)
        if given is not None and not np.array_equal(given, vars(backend)[name]):
            raise SmokeTestError(f"sets self.{name}, but that is a tunable and must stay {given}")


def _check_input_unchanged(problem: Problem) -> None:
    """Raise if an input array of the problem differs from that of a new, equal problem.

    Later runs would otherwise start from the first run's result, such as keys that are already
    sorted.
    """
    fresh = replace(problem)
    for name, value in vars(problem).items():
        if isinstance(getattr(type(problem), name, None), cached_property):
            for used, new in zip(_arrays(value), _arrays(getattr(fresh, name)), strict=False):
                if used.dtype != object and used.tobytes() != new.tobytes():
                    advice = "copy it in upload, and compute it from the parameters alone"
                    raise SmokeTestError(
                        f"does not leave problem.{name} as a new problem has it: {advice}"
                    )


def _arrays(value: Any) -> list[Any]:
    """Return the host arrays in a value, which may be a nest of dictionaries, tuples and lists."""
    if isinstance(value, dict | tuple | list):
        items = value.values() if isinstance(value, dict) else value
        return [array for item in items for array in _arrays(item)]
    if hasattr(value, "detach") and not value.is_cuda:
        return [value.detach().double().numpy()]
    return [value] if isinstance(value, np.ndarray) else []


def _check_work_is_on_gpu(backend: Backend[Any]) -> None:
    torch = sys.modules.get("torch")
    for name in backend.outputs:
        output: Any = getattr(backend, name, None)
        is_torch = torch and isinstance(output, torch.Tensor) and not torch.cuda.is_initialized()
        is_jax = hasattr(output, "block_until_ready")
        if is_torch or (is_jax and all(own.platform == "cpu" for own in output.devices())):
            raise SmokeTestError(
                "is for a GPU, but its work stays on the CPU: move its arrays to the GPU"
            )


def _check_runs_are_independent(trial: Pass, before: dict[str, Any], device: TimedRuntime) -> None:
    """Raise if a run depends on data that the previous run left in the backend's arrays.

    Every element that the first run changed, and that `restore` did not reset, is poisoned before a
    second run. That does no harm to scratch memory, which a run writes before it reads.
    """
    trial.prepare_sample()
    device.synchronize()
    poisoned = []
    for name, array in _working_arrays(trial.backend).items():
        now, was = device.view(array), before.get(name)
        if was is None or was.shape != now.shape or kind_of(now) not in "biufc":
            continue
        if (changed := (now != was) & ((now == now) | (was == was))).any():
            poisoned.append(f"self.{name}")
            if is_writable(array):
                now[changed] = all_bits_set(now.dtype)
            else:
                setattr(trial.backend, name, None)
    with suppress(Exception), np.errstate(all="ignore"):
        trial.backend.run()
        if _passes_check(trial) or not poisoned:
            return
    if poisoned:
        advice = "set it in upload or seed, so that every sample does the same work"
        raise SmokeTestError(
            f"starts a run from what the last left in {' or '.join(poisoned)}: {advice}"
        )
