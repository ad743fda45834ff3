"""A program as a workload, and each way to build and run it as a backend."""

import hashlib
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from kernelwatt.api.problem import Problem, TextParameter
from kernelwatt.catalog.entries import BackendEntry, WorkloadEntry
from kernelwatt.catalog.programs.definition import BackendDefinition, ParamValue, ProgramDefinition
from kernelwatt.catalog.programs.problem import problem_class
from kernelwatt.catalog.tunables import Space, typed


@dataclass(frozen=True, eq=False)
class ProgramBackend(BackendEntry):
    """One item of a program's `backends`."""

    workload: "ProgramWorkload"
    key: str

    @property
    def name(self) -> str:
        return self.key

    @property
    def definition(self) -> BackendDefinition:
        """What the study says about it."""
        return self.workload.definition["backends"][self.key]

    @property
    def runtime(self) -> str:
        return self.definition["runtime"]

    @property
    def note(self) -> str:
        return self.definition["note"]

    @property
    def is_threaded(self) -> bool:
        return not self.has_ranks

    @cached_property
    def space(self) -> Space:
        declared = self.definition["tunables"].items()
        values = {name: list(dict.fromkeys(map(typed, texts))) for name, texts in declared}
        return Space(values, tuple(self.definition["restrictions"]))

    @cached_property
    def copy_hash(self) -> str:
        """A hash of what is copied for it: the bytes and modes of its files, and its folders."""
        sources = self.definition["sources"]
        copied = sources and (sources["digests"], sources["executables"], sources["subfolders"])
        return hashlib.sha256(json.dumps(copied, sort_keys=True).encode()).hexdigest()

    @property
    def reference(self) -> "ProgramBackend | None":
        """The backend whose answer it must give, which may be itself."""
        check = self.workload.definition["check"]
        return self.workload.backends[check["reference"]] if check and check["reference"] else None


@dataclass(frozen=True, eq=False)
class ProgramWorkload(WorkloadEntry):
    """One item of a study's `programs`."""

    definition: ProgramDefinition
    readers: Mapping[str, Callable[[str], ParamValue]] = field(default_factory=dict)
    """How to read a study's value for each parameter. A job, which reads no study, needs none."""

    @property
    def name(self) -> str:
        return self.definition["name"]

    @cached_property
    def problem(self) -> type[Problem]:
        defaults: dict[str, Any] = self.definition["params"]  # each is read from text, as a word is
        parameters = {
            name: TextParameter(default, self.readers.get(name, str), False, "")
            for name, default in defaults.items()
        }
        return problem_class(self.definition, parameters)

    @cached_property
    def backends(self) -> dict[str, ProgramBackend]:
        return {name: ProgramBackend(self, name) for name in self.definition["backends"]}
