"""A workload's parameters, from what a study or the command line gives."""

import sys
from functools import cache
from pathlib import Path
from typing import Any

from kernelwatt.api.errors import BadInput, quote
from kernelwatt.api.inputs import read_input
from kernelwatt.api.problem import Parameter, Problem, TextParameter
from kernelwatt.config import parsers


def read_value(text: str, declared: Parameter | TextParameter, folder: Path = Path()) -> Any:
    if isinstance(declared, Parameter):
        return parsers.parameter(text, declared)
    if not declared.is_file:
        return declared.read(text)
    if path := existing_file(text, folder):
        return read_input(path, declared.read)
    raise BadInput(f"there is no file {quote(text)}")


def existing_file(name: str, folder: Path) -> Path | None:
    """A path from `folder`, or else from the working folder."""
    try:
        path = Path(name).expanduser()
        return next((found for found in (folder / path, path) if found.is_file()), None)
    except (OSError, RuntimeError, ValueError):  # too long for a path, or no such user
        return None


def make_problem(kind: type[Problem], n: int, precision: str, given: dict[str, Any]) -> Problem:
    """The problem, with a warning for whatever was given and a file has overruled."""
    problem = kind(n, precision, **given)
    for name, value in {"n": n, **given}.items():
        if (settled := getattr(problem, name)) != value:
            _warn_once(f"warning: {name} is {settled}, as the input says, and not {value}")
    return problem


@cache
def _warn_once(text: str) -> None:
    print(text, file=sys.stderr)
