"""The workloads and their backends: folders and files, with no list to keep."""

import ast
import importlib
import inspect
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from kernelwatt.api.errors import BadInput, unknown
from kernelwatt.api.problem import Problem
from kernelwatt.catalog.plugin import Plugin
from kernelwatt.catalog.sources import File, Sources, follow
from kernelwatt.runtimes.devices import KINDS_OF_RUNTIME, Device, DeviceKind, select
from kernelwatt.shipped import PACKAGE

_RUNTIME_SOURCE = {
    "host": "host/runtime.py",
    "cuda": "cuda/runtime.py",
    "opencl": "opencl/runtime.py",
}


@dataclass(frozen=True)
class BackendEntry:
    """What can be known of a backend without importing it."""

    path: Path
    plugins: tuple[Plugin, ...] = ()
    """Those that it needs: its own first, then its workload's."""

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def module(self) -> str:
        return _module(self.path)

    @cached_property
    def runtime(self) -> str:
        # Not through the syntax tree: a file with a syntax error must still fail on its own device.
        stated = re.search(
            rb"""^\s+runtime = ["'](\w+)["']""", self.path.read_bytes(), re.MULTILINE
        )
        runtime = stated[1].decode() if stated else "host"
        if runtime not in KINDS_OF_RUNTIME:
            raise BadInput(f"{self.path}: {unknown('runtime', runtime, KINDS_OF_RUNTIME)}")
        return runtime

    @property
    def device_kinds(self) -> tuple[DeviceKind, ...]:
        return KINDS_OF_RUNTIME[self.runtime]

    @property
    def devices(self) -> list[Device]:
        """Those of this machine that it is meant for."""
        return [d for kind in self.device_kinds for d in select(kind, self.platform == "opencl")]

    @property
    def platform(self) -> str:
        """The runtime of one of its processes: host, cuda or opencl."""
        return {"mpi": "host", "mpi_cuda": "cuda"}.get(self.runtime, self.runtime)

    @property
    def has_ranks(self) -> bool:
        return self.runtime.startswith("mpi")

    @cached_property
    def is_threaded(self) -> bool:
        """Whether one process of it uses every core of a CPU."""
        own = (PACKAGE / name for name in self.sources.digests)
        stated = (b"cpu_threads =" in p.read_bytes() for p in own if p.parent == self.path.parent)
        return not self.has_ranks and (self.platform == "opencl" or any(stated))

    @cached_property
    def note(self) -> str:
        with suppress(SyntaxError, ValueError):
            for node in ast.walk(ast.parse(self.path.read_bytes())):
                match node:
                    case ast.Assign([ast.Name("note")], ast.Constant(str(note))):
                        return note
        return ""

    @cached_property
    def built_file(self) -> Path | None:
        """The CUDA C or C++ beside it."""
        path = self.path.with_suffix(".cpp" if self.platform == "opencl" else ".cu")
        return path if path.is_file() else None

    @cached_property
    def sources(self) -> Sources:
        runtime = PACKAGE / "runtimes" / _RUNTIME_SOURCE[self.platform]
        own = [self.file(path) for path in (self.path, self.built_file or self.path)]
        return follow([*own, *self._beneath, runtime])

    def file(self, path: Path) -> File:
        """One of its own."""
        return path, next(iter(self.plugins), None)

    @property
    def _beneath(self) -> list[File]:
        return [(self.path.with_name("problem.py"), None)]


@dataclass(frozen=True)
class WorkloadEntry:
    folder: Path

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def module(self) -> str:
        return _module(self.folder / "problem.py")

    @cached_property
    def problem(self) -> type[Problem]:
        return class_in(self.module, Problem)  # type: ignore[no-any-return]

    @cached_property
    def backends(self) -> dict[str, BackendEntry]:
        """Each Python file but `problem.py` and the helpers, whose names start with `_`."""
        paths = [p for p in self.folder.glob("[a-z]*.py") if p.stem not in ("problem", "report")]
        entries = [BackendEntry(path) for path in paths if path.stem.isidentifier()]
        return by_name(entries)


def by_name(backends: list[BackendEntry]) -> dict[str, BackendEntry]:
    return {e.name: e for e in sorted(backends, key=lambda e: (e.device_kinds, e.name))}


@cache
def workloads() -> dict[str, WorkloadEntry]:
    return _entries("workloads")


@cache
def ceilings() -> dict[str, WorkloadEntry]:
    return _entries("workloads/ceilings")


def class_in(module: str, base: type) -> Any:
    """The one concrete subclass of `base` that a module defines."""
    found = [
        value
        for _, value in inspect.getmembers(importlib.import_module(module), inspect.isclass)
        if issubclass(value, base) and value.__module__ == module and not inspect.isabstract(value)
    ]
    if len(found) != 1:
        raise TypeError(f"{module} must define one complete {base.__name__}, not {len(found)}")
    return found[0]


def _entries(package: str) -> dict[str, WorkloadEntry]:
    folders = sorted(path.parent for path in (PACKAGE / package).glob("*/problem.py"))
    return {folder.name: WorkloadEntry(folder) for folder in folders}


def _module(path: Path) -> str:
    return ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts)
