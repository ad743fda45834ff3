"""Import a plugin's problem or backend, and name any mistake in it by file and line."""

import dataclasses
import importlib
import inspect
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

from kernelwatt.api.backend import Backend
from kernelwatt.api.errors import BadInput, blame
from kernelwatt.api.problem import PRECISIONS, Parameter, Problem

_NO_CHECK = (
    "has no check, and no time is taken without one: define check(self, result), or write"
    ' check = close_to("BACKEND"), exactly("BACKEND") or agrees_with("BACKEND")'
)


def problem_in(module: str, path: Path) -> type[Problem]:
    kind: type[Problem] = _class_in(module, path, Problem)
    if trouble := _problem_trouble(kind):
        raise BadInput(f"{place_of(kind, path)}: {kind.__name__} {trouble}")
    return kind


def backend_in(module: str, path: Path) -> type[Backend[Any]]:
    kind: type[Backend[Any]] = _class_in(module, path, Backend)
    if trouble := _backend_trouble(kind):
        raise BadInput(f"{place_of(kind, path)}: {kind.__name__} {trouble}")
    return kind


def place_of(kind: type, path: Path) -> str:
    """The line that says `class`."""
    lines = enumerate(path.read_bytes().splitlines(), start=1)
    start = f"class {kind.__name__}".encode()
    return f"{path}:{next((n for n, line in lines if line.lstrip().startswith(start)), 1)}"


def _class_in(module: str, path: Path, base: type) -> Any:
    try:
        with redirect_stdout(sys.stderr):  # or a print would spoil --json
            members = vars(importlib.import_module(module)).values()
    except (Exception, SystemExit) as error:
        raise BadInput(blame(error) or f"{path}:1: {type(error).__name__}: {error}") from error
    own = {m: None for m in members if inspect.isclass(m) and m.__module__ == module}
    kinds = [kind for kind in own if issubclass(kind, base)]
    leaves = [k for k in kinds if not any(other is not k and k in other.mro() for other in kinds)]
    if not leaves:
        raise BadInput(f"{path}:1: it defines no subclass of kernelwatt.{base.__name__}")
    if leaves[1:]:
        raise BadInput(f"{place_of(leaves[1], path)}: a second {base.__name__}: keep one in a file")
    return leaves[0]


def _problem_trouble(kind: type[Problem]) -> str:
    if inspect.isabstract(kind) or not callable(kind.check):
        return _NO_CHECK
    if not isinstance(getattr(kind, "unit", None), str):
        return 'needs a unit of work, as in unit = "particle"'
    precisions: object = kind.precisions
    if not (isinstance(precisions, tuple | list) and set() < set(precisions) <= set(PRECISIONS)):
        return f'needs precisions such as ("f64",), from {", ".join(PRECISIONS)}'
    if any(isinstance(value, dataclasses.Field) for _, value in inspect.getmembers(kind)):
        return "has parameters, so it needs @dataclass(frozen=True) above it"
    for name in ("work", "output_bytes", "demand"):
        if inspect.isfunction(getattr(kind, name)):
            return f"needs @property above its {name}"
    declared = kind.parameters()
    for field in dataclasses.fields(kind)[2:]:
        is_required = field.default is field.default_factory is dataclasses.MISSING
        if field.init and is_required:
            return f"gives {field.name} no value: write = parameter(default, low, high, meaning)"
    for name, own in declared.items():
        if name != name.casefold():
            return f"has a parameter {name} that no study could set: write it in lower case"
        if isinstance(own, Parameter) and not -1e300 < own.low <= own.default <= own.high < 1e300:
            return f"needs finite bounds for {name}, with its default between them"
    return ""


def _backend_trouble(kind: type[Backend[Any]]) -> str:
    if inspect.isabstract(kind):
        return f"has no {' and no '.join(sorted(kind.__abstractmethods__))} method"
    for name in ("allocate", "seed", "upload", "run", "download", "footprint", "demand"):
        if not callable(getattr(kind, name)):
            return f"must have {name} as a plain method, if at all"
    if inspect.isfunction(kind.must_restore):
        return "must have must_restore as True or False"
    outputs: object = getattr(kind, "outputs", None)
    if not (isinstance(outputs, tuple | list) and all(isinstance(name, str) for name in outputs)):
        return 'must name the attributes that its run writes, as in outputs = ("y",)'
    if not outputs and kind.download is Backend.download:
        return "names no outputs, so it needs a download method that returns its answer"
    return ""
