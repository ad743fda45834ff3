"""The answer that a ready check compares with: a backend's, or a function's of the problem."""

import importlib
import inspect
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np

from kernelwatt.api.backend import Backend
from kernelwatt.api.problem import Problem, Verdict
from kernelwatt.api.runtime import is_writable
from kernelwatt.names import identifier
from kernelwatt.runtimes.host.runtime import HostRuntime
from kernelwatt.runtimes.plugin_runtime import for_plugins

T = TypeVar("T")
Reference = str | Callable[[Any], Any]
Check = Callable[[Any, Any], Verdict]


def as_method(check: Check, reference: Reference, **marks: object) -> Any:
    """With what the planner needs to know of it."""
    if not (isinstance(reference, str) or callable(reference)):
        raise TypeError("a reference is a backend's name, or a function of the problem")
    vars(check).update(
        marks, reference=identifier(reference) if isinstance(reference, str) else None
    )
    return check


def described(reference: Reference) -> dict[str, str]:
    """For an answer."""
    return {"reference_backend": identifier(reference)} if isinstance(reference, str) else {}


def answer(problem: Problem, reference: Reference, read: Callable[[Any], T], **changes: Any) -> T:
    """Worked out once, on a new problem: a backend may have changed this one's input.

    `read` must copy it, as the reference and a backend may share a helper's memory.
    """
    known = vars(problem).setdefault("_references", {})
    if (key := (reference, *changes.items())) not in known:
        fresh = replace(problem, **changes)
        known[key] = read(reference(fresh) if callable(reference) else _solved(fresh, reference))
    return cast(T, known[key])


def on_host(array: Any) -> Any:
    """A new NumPy array, from a number or an array of any stack."""
    if hasattr(array, "detach"):
        array = array.detach().cpu()
    elif hasattr(array, "copy_to_host"):
        array = array.copy_to_host()
    elif is_writable(array) and hasattr(array, "get"):
        array = array.get()
    elif hasattr(array, "toarray"):
        array = array.toarray()
    return np.array(array)


def _solved(problem: Problem, name: str) -> Any:
    backend = _backend(problem, identifier(name))(problem, for_plugins(HostRuntime)())
    for phase in (backend.allocate, backend.seed, backend.upload, backend.poison, backend.run):
        phase()
    return backend.download()


def _backend(problem: Problem, name: str) -> Any:
    home = sys.modules[type(problem).__module__]
    beside = Path(str(home.__file__)).parent.glob("[!._]*.py")
    for path in (path for path in beside if identifier(path.stem) == name):
        module = importlib.import_module(f"{home.__package__}.{path.stem}")
        own = [m for m in vars(module).values() if inspect.isclass(m) and issubclass(m, Backend)]
        if own := [kind for kind in own if kind.__module__ == module.__name__]:
            return max(own, key=lambda kind: len(kind.mro()))
    raise LookupError(f"there is no backend {name} beside {home.__file__}")
