"""A problem's parameters as a record states them, and back.

A record gives a file's name and hash, but no folder. Only the job knows where the file lies.
"""

from pathlib import Path
from typing import Any

from kernelwatt.api.inputs import InputFile, read_input
from kernelwatt.api.problem import Problem, TextParameter
from kernelwatt.records.schema import Record


def recorded(problem: Problem) -> dict[str, Any]:
    values = {name: getattr(problem, name) for name in problem.parameters()}
    files = _files(problem).items()
    return values | {name: {"file": file.name, "sha256": file.sha256} for name, file in files}


def paths(problem: Problem) -> dict[str, str]:
    return {name: str(file.path) for name, file in _files(problem).items()}


def problem_of(kind: type[Problem], record: Record, inputs: dict[str, str]) -> Problem:
    params = dict(record["params"])
    for name, declared in kind.parameters().items():
        if name in inputs and isinstance(declared, TextParameter):
            params[name] = file = read_input(Path(inputs[name]), declared.read)
            if file.sha256 != record["params"][name]["sha256"]:
                raise RuntimeError(f"{file.name} changed during the run")
    return kind(record["n"], record["precision"], **params)


def _files(problem: Problem) -> dict[str, InputFile[Any]]:
    values = {name: getattr(problem, name) for name in problem.parameters()}
    return {name: value for name, value in values.items() if isinstance(value, InputFile)}
