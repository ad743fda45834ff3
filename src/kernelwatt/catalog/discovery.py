"""The workloads with those that plugins add, and with the backends that they add to any."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path

from kernelwatt.api.errors import BadInput, unknown
from kernelwatt.api.problem import MonteCarlo, Problem
from kernelwatt.catalog import declarations, importer, sources, validation
from kernelwatt.catalog.declarations import Declaration
from kernelwatt.catalog.entries import BackendEntry, WorkloadEntry, by_name, ceilings, workloads
from kernelwatt.catalog.plugin import Plugin
from kernelwatt.names import identifier
from kernelwatt.records.schema import PLUGIN_PREFIX
from kernelwatt.runtimes.devices import KINDS_OF_RUNTIME
from kernelwatt.shipped import PACKAGE

_INTERFACE = (PACKAGE / "api/tolerances.py", PACKAGE / "api/estimates.py")
_STREAMS = re.compile(rb"Stream\s*\(|\.stream\s*\(|StreamCreate|PerThread|per.thread.default")
_NOT_A_BACKEND = ("all", "cpu", "gpu")
"""A study means something else by these."""


@dataclass(frozen=True, kw_only=True)
class GuestBackend(BackendEntry):
    declared: Declaration = field(compare=False)
    checked_by: tuple[sources.File, ...]
    """The problem, and the backend that it takes as its reference."""

    @property
    def name(self) -> str:
        return identifier(self.path.stem)

    @property
    def module(self) -> str:
        return f"{self.plugins[0].package}.{self.path.stem}"

    @cached_property
    def runtime(self) -> str:
        return _runtime(self.declared)

    @cached_property
    def note(self) -> str:
        return self.declared.literals["note"].text if "note" in self.declared.literals else ""

    @cached_property
    def built_file(self) -> Path | None:
        path = self.path.with_suffix(".cu")
        return path if self.platform == "cuda" and path.is_file() else None

    @cached_property
    def is_threaded(self) -> bool:
        """Any library may be, so a job must have the cores."""
        return not self.has_ranks

    @cached_property
    def makes_streams(self) -> bool:
        names = (name for name in self._own_sources.digests if name.startswith(PLUGIN_PREFIX))
        paths = (sources.locate(name, self.plugins) for name in names)
        code = (path for path in paths if path.suffix in (".py", ".cu", ".cuh", ".h", ".hpp"))
        return any(_STREAMS.search(path.read_bytes()) for path in code)

    @cached_property
    def has_jax_only_as_reference(self) -> bool:
        problem = sources.follow(self.checked_by[:1])
        return "jax" in self.sources.imports - self._own_sources.imports - problem.imports

    @property
    def _beneath(self) -> list[sources.File]:
        return [*self.checked_by, *((path, None) for path in _INTERFACE)]

    @cached_property
    def _own_sources(self) -> sources.Sources:
        return sources.follow(map(self.file, {self.path, self.built_file or self.path}))


@dataclass(frozen=True, kw_only=True)
class GuestWorkload(WorkloadEntry):
    """A plugin's, or one of ours to which plugins add backends."""

    owner: Plugin | None
    added: tuple[tuple[Declaration, Plugin], ...] = field(compare=False)

    @property
    def name(self) -> str:
        return self.owner.name if self.owner else super().name

    @property
    def module(self) -> str:
        return f"{self.owner.package}.problem" if self.owner else super().module

    @cached_property
    def problem(self) -> type[Problem]:
        if not self.owner:
            return workloads()[self.name].problem
        return validation.problem_in(self.module, self.folder / "problem.py")

    @cached_property
    def backends(self) -> dict[str, BackendEntry]:
        found = {} if self.owner else dict(workloads()[self.name].backends)
        checked_by = (self.folder / "problem.py", self.owner), *self._reference()
        for declared, plugin in self.added:
            plugins = tuple(dict.fromkeys([plugin, self.owner or plugin]))
            entry = GuestBackend(declared.path, plugins, declared=declared, checked_by=checked_by)
            if other := found.get(entry.name):
                whose = f"{other.path}" if other.plugins else "one that ships"
                clash = f"{self.name} already has a backend {entry.name}, {whose}"
                raise BadInput(f"{declared.place}: {clash}: rename this file")
            found[entry.name] = entry
        if not found:
            advice = "add a file beside it with a subclass of kernelwatt.Backend"
            raise BadInput(f"{self._place}: {self.name} has no backend: {advice}")
        return by_name(list(found.values()))

    @property
    def _place(self) -> str:
        return validation.place_of(self.problem, self.folder / "problem.py")

    def _reference(self) -> list[sources.File]:
        check = self.problem.check
        if getattr(check, "needs_seed", False) and not issubclass(self.problem, MonteCarlo):
            raise BadInput(f"{self._place}: agrees_with needs a seed: extend kernelwatt.MonteCarlo")
        if not isinstance(name := getattr(check, "reference", None), str):
            return []
        own = {identifier(d.path.stem): d for d, plugin in self.added if plugin == self.owner}
        if name not in own:
            raise BadInput(f"{self._place}: its check has an {unknown('backend', name, own)}")
        if _runtime(own[name]) != "host":
            advice = "take one that runs on the CPU, or a function of the problem"
            raise BadInput(f"{self._place}: the backend {name} cannot be a reference: {advice}")
        return [(own[name].path, self.owner)]


@cache
def catalog(plugins: tuple[Plugin, ...]) -> dict[str, WorkloadEntry]:
    """Every workload by name. Raises BadInput for any mistake that shows without running one."""
    owners = _owners(plugins)
    added: dict[str, list[tuple[Declaration, Plugin]]] = {name: [] for name in owners}
    for plugin in plugins:
        importer.admit(plugin)
        own = declarations.backends_in(plugin)
        if not own and plugin.name not in owners:
            lack = "no problem.py, and no file with a subclass of kernelwatt.Backend"
            raise BadInput(f"{plugin.folder}: this plugin has {lack}")
        for declared in own:
            _vet(declared)
            name = _workload_of(declared, plugin, [*workloads(), *owners])
            added.setdefault(name, []).append((declared, plugin))
    found = dict(workloads())
    for name, own_backends in added.items():
        folder = owners[name].folder if name in owners else found[name].folder
        found[name] = GuestWorkload(folder, owner=owners.get(name), added=tuple(own_backends))
        assert found[name].backends
    return found


def _owners(plugins: Sequence[Plugin]) -> dict[str, Plugin]:
    """Those that have a problem, by its name."""
    seen: dict[str, Plugin] = {}
    for plugin in plugins:
        if (other := seen.setdefault(plugin.name, plugin)) != plugin:
            raise BadInput(f"{plugin.folder}: its name clashes with {other.folder}: rename one")
    owners = {name: own for name, own in seen.items() if (own.folder / "problem.py").is_file()}
    for name in (name for name in owners if name in workloads() or name in ceilings()):
        path = owners[name].folder / "problem.py"
        place = validation.place_of(_imported_problem(owners[name]), path)
        raise BadInput(f"{place}: kernelwatt already has a workload {name}: rename this folder")
    return owners


def _imported_problem(plugin: Plugin) -> type[Problem]:
    importer.admit(plugin)
    return validation.problem_in(f"{plugin.package}.problem", plugin.folder / "problem.py")


def _workload_of(declared: Declaration, plugin: Plugin, known: list[str]) -> str:
    if stated := declared.literals.get("workload"):
        if identifier(stated.text) not in known:
            raise BadInput(f"{stated.place}: {unknown('workload', stated.text, known)}")
        return identifier(stated.text)
    if plugin.name not in known:
        advice = 'put a problem.py beside it, or name one, as in workload = "slab"'
        raise BadInput(f"{declared.place}: {declared.name} belongs to no workload: {advice}")
    return plugin.name


def _vet(declared: Declaration) -> None:
    stem = declared.path.stem
    if not re.fullmatch(r"[A-Za-z0-9][\w-]*", stem, re.ASCII) or identifier(stem) in _NOT_A_BACKEND:
        advice = "rename the file with letters, digits and _, and not all, cpu or gpu"
        raise BadInput(f"{declared.place}: {stem!r} cannot name a backend: {advice}")
    if _runtime(declared) == "host" and declared.path.with_suffix(".cu").is_file():
        raise BadInput(f'{declared.place}: it has a .cu file, so it needs runtime = "cuda"')


def _runtime(declared: Declaration) -> str:
    if not (stated := declared.literals.get("runtime")):
        return "host"
    if stated.text not in KINDS_OF_RUNTIME:
        raise BadInput(f"{stated.place}: {unknown('runtime', stated.text, KINDS_OF_RUNTIME)}")
    return stated.text
