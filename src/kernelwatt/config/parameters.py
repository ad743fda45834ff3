"""Read a workload's parameters from a study or the command line, and build its problem."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from kernelwatt.api.errors import BadInput, quote
from kernelwatt.api.inputs import read_input
from kernelwatt.api.problem import Parameter, Problem, TextParameter
from kernelwatt.config import parsers
from kernelwatt.config.loader import Value
from kernelwatt.logs import warn_once


def read_value(
    text: str, declared: Parameter | TextParameter, folder: Path = Path(), planning: bool = False
) -> Any:
    """Parse one value of a parameter.

    An input file is looked for as in `existing_file`, and read as in `read_input`.
    """
    if isinstance(declared, Parameter):
        return parsers.parameter(text, declared)
    if not declared.is_file:
        return declared.read(text)
    if path := existing_file(text, folder):
        return read_input(path, declared.read, planning, declared.is_binary)
    raise BadInput(f"there is no file {quote(text)}")


def parser_for(declared: Parameter | TextParameter, value: Value) -> Callable[[str], Any]:
    """Return the parser for a parameter's value in a study. It only hashes a large input file."""
    return partial(read_value, declared=declared, folder=value.file.parent, planning=True)


def existing_file(name: str, folder: Path) -> Path | None:
    """Look for a file relative to `folder`, and then relative to the working folder."""
    try:
        path = Path(name).expanduser()
        return next((found for found in (folder / path, path) if found.is_file()), None)
    except (OSError, RuntimeError, ValueError):  # too long for a path, or no such user
        return None


def make_problem(kind: type[Problem], n: int, precision: str, given: dict[str, Any]) -> Problem:
    """Build the problem, and warn if an input file overrides n or a parameter that was given."""
    problem = kind(n, precision, **given)
    for name, value in {"n": n, **given}.items():
        if (actual := getattr(problem, name)) != value:
            warn_once(f"{name} is {actual}, as the input says, and not {value}")
    return problem
