"""Import a problem or a backend, and report any mistake in it with its file and line."""

import dataclasses
import importlib.util
import inspect
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

from kernelwatt.api.backend import Backend
from kernelwatt.api.errors import BadInput, describe_plugin_error
from kernelwatt.api.precisions import PRECISIONS
from kernelwatt.api.problem import Parameter, Problem

_NO_CHECK = (
    "has no check, and no time is taken without one: define check(self, result), or write"
    ' check = close_to("BACKEND"), exactly("BACKEND") or agrees_with("BACKEND")'
)


def load_problem(module: str) -> type[Problem]:
    """Import a module and return its problem class. Raises BadInput if that is not usable."""
    cls: type[Problem] = _class_in(module, Problem)
    if mistake := _problem_mistake(cls):
        raise BadInput(f"{place_of(cls)}: {cls.__name__} {mistake}")
    return cls


def load_backend(module: str) -> type[Backend[Any]]:
    """Import a module and return its backend class. Raises BadInput if that is not usable."""
    cls: type[Backend[Any]] = _class_in(module, Backend)
    if mistake := _backend_mistake(cls):
        raise BadInput(f"{place_of(cls)}: {cls.__name__} {mistake}")
    return cls


def place_of(cls: type) -> str:
    """Return the file and line of a class statement, as "problem.py:12"."""
    path = Path(inspect.getfile(cls))
    lines = enumerate(path.read_bytes().splitlines(), start=1)
    start = f"class {cls.__name__}".encode()
    return f"{path}:{next((n for n, line in lines if line.lstrip().startswith(start)), 1)}"


def _class_in(module: str, base: type) -> Any:
    """Return the one subclass of `base` that a module defines and does not extend further."""
    path = getattr(importlib.util.find_spec(module), "origin", module)
    try:
        with redirect_stdout(sys.stderr):  # a print there would spoil --json
            members = vars(importlib.import_module(module)).values()
    except (Exception, SystemExit) as error:
        raise BadInput(
            describe_plugin_error(error) or f"{path}:1: {type(error).__name__}: {error}"
        ) from error
    own = {m: None for m in members if inspect.isclass(m) and m.__module__ == module}
    classes = [cls for cls in own if issubclass(cls, base)]
    leaves = [
        k for k in classes if not any(other is not k and k in other.mro() for other in classes)
    ]
    if not leaves:
        raise BadInput(f"{path}:1: it defines no subclass of kernelwatt.{base.__name__}")
    if leaves[1:]:
        raise BadInput(f"{place_of(leaves[1])}: a second {base.__name__}: keep one in a file")
    return leaves[0]


def _problem_mistake(cls: type[Problem]) -> str:
    if inspect.isabstract(cls) or not callable(cls.check):
        return _NO_CHECK
    if not isinstance(getattr(cls, "unit", None), str):
        return 'needs a unit of work, as in unit = "particle"'
    precisions: object = cls.precisions
    if not (isinstance(precisions, tuple | list) and set() < set(precisions) <= set(PRECISIONS)):
        return f'needs precisions such as ("f64",), from {", ".join(PRECISIONS)}'
    if any(isinstance(value, dataclasses.Field) for _, value in inspect.getmembers(cls)):
        return "has parameters, so it needs @dataclass(frozen=True) above it"
    for name in ("work", "output_bytes", "demand"):
        if inspect.isfunction(getattr(cls, name)):
            return f"needs @property above its {name}"
    declared = cls.parameters()
    for field in dataclasses.fields(cls)[2:]:
        is_required = field.default is field.default_factory is dataclasses.MISSING
        if field.init and is_required:
            return f"gives {field.name} no value: write = parameter(default, low, high, meaning)"
    for name, own in declared.items():
        if name != name.casefold():
            return f"has a parameter {name} that no study could set: write it in lower case"
        if isinstance(own, Parameter) and not -1e300 < own.low <= own.default <= own.high < 1e300:
            return f"needs finite bounds for {name}, with its default between them"
    return ""


def _backend_mistake(cls: type[Backend[Any]]) -> str:
    if inspect.isabstract(cls):
        return f"has no {' and no '.join(sorted(cls.__abstractmethods__))} method"
    for name in ("allocate", "seed", "upload", "run", "download", "footprint", "demand"):
        if not callable(getattr(cls, name)):
            return f"must have {name} as a plain method, if at all"
    if inspect.isfunction(cls.must_restore):
        return "must have must_restore as True or False"
    outputs: object = getattr(cls, "outputs", None)
    if not (isinstance(outputs, tuple | list) and all(isinstance(name, str) for name in outputs)):
        return 'must name the attributes that its run writes, as in outputs = ("y",)'
    if not outputs and cls.download is Backend.download:
        return "names no outputs, so it needs a download method that returns its answer"
    return ""
