"""Convert between a problem and the parameters in its record.

A record gives a file's name and hash, but no folder. Only the job knows where the file lies.
"""

from pathlib import Path
from typing import Any

from kernelwatt.api.inputs import InputFile, read_input
from kernelwatt.api.problem import Problem, TextParameter
from kernelwatt.records.schema import Record


def recorded(problem: Problem) -> dict[str, Any]:
    """Return the problem's parameter values by name, as a record stores them in `params`.

    An input file is stored as its name and its SHA-256, without its folder.
    """
    values = {name: getattr(problem, name) for name in problem.parameters()}
    files = _files(problem).items()
    return values | {name: {"file": file.name, "sha256": file.sha256} for name, file in files}


def paths(problem: Problem) -> dict[str, str]:
    """Return the path of each of the problem's input files, by parameter."""
    return {name: str(file.path) for name, file in _files(problem).items()}


def problem_of(cls: type[Problem], record: Record, inputs: dict[str, str]) -> Problem:
    """Make the problem that a record describes, reading its input files from the given paths."""
    params = dict(record["params"])
    for name, declared in cls.parameters().items():
        if name in inputs and isinstance(declared, TextParameter):
            path = Path(inputs[name])
            params[name] = file = read_input(path, declared.read, is_binary=declared.is_binary)
            if file.sha256 != record["params"][name]["sha256"]:
                raise RuntimeError(f"{file.name} changed during the run")
    return cls(record["n"], record["precision"], **params)


def _files(problem: Problem) -> dict[str, InputFile[Any]]:
    values = {name: getattr(problem, name) for name in problem.parameters()}
    return {name: value for name, value in values.items() if isinstance(value, InputFile)}
