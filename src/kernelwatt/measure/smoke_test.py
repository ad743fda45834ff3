"""Try a plugin's backend on a small problem, for mistakes that would leave a plausible time."""

import sys
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from kernelwatt.api.backend import Backend
from kernelwatt.api.errors import BadInput
from kernelwatt.api.problem import Problem
from kernelwatt.api.runtime import Runtime, is_writable
from kernelwatt.measure.passes import Pass

_METHODS = ("allocate", "seed", "upload", "run", "restore", "poison", "download", "free")


class Unsound(BadInput):
    """Says what a backend does. Its file and line go before it."""


def rehearse(kind: type[Backend[Any]], problem: Problem, device: Runtime) -> None:
    small = problem.miniature()
    trial = Pass(kind, small, device)
    backend = trial.backend
    for phase in ("allocate", "seed", "upload"):
        _refuse_hidden_methods(backend)
        getattr(backend, phase)()
    _refuse_hidden_methods(backend)
    trial.poison()
    device.synchronize()
    before = {name: device.view(array).copy() for name, array in _held(backend).items()}
    backend.run()
    device.synchronize()
    _refuse_hidden_methods(backend)
    _refuse_changed_input(small)
    if device.has_own_memory:
        _refuse_work_on_the_cpu(backend)
    if not trial.check().faults:  # or the cell's own check will say why
        _refuse_carrying_over(trial, before, device)
        trial.poison()
        if backend.outputs and _passes(trial):
            advice = (
                "NaN fails every comparison, so test `not error <= limit`, and download outputs"
            )
            raise Unsound(f"passes the check with its outputs poisoned: {advice}")
    del backend, before
    trial.free()


def _held(backend: Backend[Any]) -> dict[str, Any]:
    """Its arrays, but for its outputs."""
    own = {name: value for name, value in vars(backend).items() if name not in backend.outputs}
    return {k: v for k, v in own.items() if is_writable(v) or hasattr(v, "block_until_ready")}


def _passes(trial: Pass) -> bool:
    with suppress(Exception), np.errstate(all="ignore"):
        return not trial.check().faults
    return False


def _refuse_hidden_methods(backend: Backend[Any]) -> None:
    for name in (name for name in _METHODS if name in vars(backend)):
        raise Unsound(f"sets self.{name}, which hides its method of that name: take another")


def _refuse_changed_input(problem: Problem) -> None:
    """Later runs would start from what the first one left, such as keys that are sorted."""
    fresh = replace(problem)
    for name, value in vars(problem).items():
        if isinstance(getattr(type(problem), name, None), cached_property):
            for used, new in zip(_arrays(value), _arrays(getattr(fresh, name)), strict=False):
                if used.dtype != object and used.tobytes() != new.tobytes():
                    advice = "copy it in upload, and make it from the parameters alone"
                    raise Unsound(
                        f"does not leave problem.{name} as a new problem has it: {advice}"
                    )


def _arrays(value: Any) -> list[Any]:
    if isinstance(value, dict | tuple | list):
        items = value.values() if isinstance(value, dict) else value
        return [array for item in items for array in _arrays(item)]
    if hasattr(value, "detach") and not value.is_cuda:
        return [value.detach().double().numpy()]
    return [value] if isinstance(value, np.ndarray) else []


def _refuse_work_on_the_cpu(backend: Backend[Any]) -> None:
    torch = sys.modules.get("torch")
    for name in backend.outputs:
        output: Any = getattr(backend, name, None)
        is_torch = torch and isinstance(output, torch.Tensor) and not torch.cuda.is_initialized()
        is_jax = hasattr(output, "block_until_ready")
        if is_torch or (is_jax and all(own.platform == "cpu" for own in output.devices())):
            raise Unsound("is for a card, but its work stays on the CPU")


def _refuse_carrying_over(trial: Pass, before: dict[str, Any], device: Runtime) -> None:
    """Spoil what the first run changed and `restore` did not undo. Scratch can bear that."""
    trial.prepare_sample()
    device.synchronize()
    spoiled = []
    for name, array in _held(trial.backend).items():
        now, was = device.view(array), before.get(name)
        if was is None or was.shape != now.shape or now.dtype.kind not in "biufc":
            continue
        if (changed := (now != was) & ((now == now) | (was == was))).any():
            spoiled.append(f"self.{name}")
            if is_writable(array):
                now[changed] = np.frombuffer(b"\xff" * now.dtype.itemsize, now.dtype)[0]
            else:
                setattr(trial.backend, name, None)
    with suppress(Exception), np.errstate(all="ignore"):
        trial.backend.run()
        if not spoiled or _passes(trial):
            return
    if spoiled:
        advice = "set it in upload or seed, so that every sample does the same work"
        raise Unsound(f"starts a run from what the last left in {' or '.join(spoiled)}: {advice}")
