"""Compute the reference answer that `exactly`, `close_to` and `agrees_with` compare with."""

import importlib
import inspect
import os
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np

from kernelwatt.api.arrays import NumpyArrays, PluginArrays, from_torch
from kernelwatt.api.backend import Backend
from kernelwatt.api.precisions import is_bfloat16
from kernelwatt.api.problem import Problem, Verdict
from kernelwatt.api.runtime import is_writable
from kernelwatt.names import identifier

T = TypeVar("T")
P = TypeVar("P", bound=Problem)
Reference = str | Callable[[Any], Any]
"""The name of a backend that runs on the CPU, or a function that takes the problem."""
Check = Callable[[Any, Any], Verdict]

isolated: Callable[[], AbstractContextManager[None]] = nullcontext
"""Gives the context in which a reference backend runs. A variant's process replaces it."""


class _ReferenceRuntime(PluginArrays, NumpyArrays):
    """The `self.device` of a reference backend, which runs on the CPU and is never timed."""

    def __init__(self) -> None:
        self.resident_threads = len(os.sched_getaffinity(0))


def as_method(check: Check, reference: Reference, **attributes: object) -> Any:
    """Attach `attributes` and the reference backend's name to `check`, and return it.

    The catalog reads them to learn which file the check depends on, and whether it needs a seed.
    """
    if not (isinstance(reference, str) or callable(reference)):
        raise TypeError("a reference is a backend's name, or a function of the problem")
    name = identifier(reference) if isinstance(reference, str) else None
    vars(check).update(attributes, reference=name)
    return check


def described(reference: Reference) -> dict[str, str]:
    """Return the entry that names a reference backend in a record's `answer`."""
    return {"reference_backend": identifier(reference)} if isinstance(reference, str) else {}


def answer(problem: Problem, reference: Reference, read: Callable[[Any], T], **changes: Any) -> T:
    """Return the reference's answer, computing it only once for each problem.

    The reference gets a fresh copy of the problem, because a backend may have changed the input.

    Args:
        problem: The problem that is being checked.
        reference: What computes the answer.
        read: Converts the reference's result. It must make a copy, because the reference and the
            backend under test may share a helper module's memory.
        **changes: Fields of the problem to replace, such as `seed`.
    """
    cached = vars(problem).setdefault("_references", {})
    if (key := (reference, *changes.items())) not in cached:
        fresh = replace(problem, **changes) if changes else fresh_copy(problem)
        cached[key] = read(reference(fresh) if callable(reference) else _solve(fresh, reference))
    return cast(T, cached[key])


def with_inputs(problem: P, inputs: dict[str, Any]) -> P:
    """Return an equal problem in which these cached properties, by name, have other values."""
    changed = replace(problem)
    inputs = vars(problem).get("_replaced_inputs", {}) | inputs
    vars(changed).update(inputs, _replaced_inputs=inputs)
    return changed


def fresh_copy(problem: P) -> P:
    """Return an equal problem with nothing cached, except for copies of any replaced inputs."""
    replaced = vars(problem).get("_replaced_inputs")
    return with_inputs(problem, deepcopy(replaced)) if replaced else replace(problem)


def on_host(array: Any) -> Any:
    """Copy a number, or an array of any supported library, into a new NumPy array.

    bfloat16 becomes float32, which holds the same values, and which NumPy counts as a number.
    """
    if hasattr(array, "detach"):
        array = from_torch(array)
    elif hasattr(array, "copy_to_host"):
        array = array.copy_to_host()
    elif is_writable(array) and hasattr(array, "get"):
        array = array.get()
    elif hasattr(array, "toarray"):
        array = array.toarray()
    copied = np.array(array)
    return copied.astype(np.float32) if is_bfloat16(copied) else copied


def _solve(problem: Problem, backend_name: str) -> Any:
    with isolated():
        backend = _backend_class(problem, identifier(backend_name))(problem, _ReferenceRuntime())
        for phase in (backend.allocate, backend.seed, backend.upload, backend.poison, backend.run):
            phase()
        return backend.download()


def _backend_class(problem: Problem, name: str) -> Any:
    """Import the named backend from the folder of the problem's module."""
    home = sys.modules[type(problem).__module__]
    files = Path(str(home.__file__)).parent.glob("[!._]*.py")
    for path in (path for path in files if identifier(path.stem) == name):
        module = importlib.import_module(f"{home.__package__}.{path.stem}")
        classes = [cls for cls in vars(module).values() if inspect.isclass(cls)]
        if own := [
            c for c in classes if issubclass(c, Backend) and c.__module__ == module.__name__
        ]:
            return max(own, key=lambda cls: len(cls.mro()))
    raise LookupError(f"there is no backend {name} beside {home.__file__}")
