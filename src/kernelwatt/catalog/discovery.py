"""Find the workloads: every folder with a `problem.py`, in this package or among the plugins."""

from collections.abc import Collection, Sequence
from functools import cache
from pathlib import Path

from kernelwatt.api.errors import BadInput, unknown
from kernelwatt.catalog import declarations, importer
from kernelwatt.catalog.declarations import Declaration
from kernelwatt.catalog.plugin import Plugin
from kernelwatt.catalog.python_entries import PythonWorkload
from kernelwatt.names import identifier
from kernelwatt.shipped import PACKAGE


@cache
def workloads() -> dict[str, PythonWorkload]:
    """Return the shipped workloads by name."""
    return _workloads_in(PACKAGE / "workloads")


@cache
def ceilings() -> dict[str, PythonWorkload]:
    """Return the workloads that measure a device's limits, by name."""
    return _workloads_in(PACKAGE / "workloads" / "ceilings")


@cache
def catalog(plugins: tuple[Plugin, ...]) -> dict[str, PythonWorkload]:
    """Return all workloads by name, with the workloads and backends that these plugins add.

    Raises:
        BadInput: A plugin has a mistake that shows without running it.
    """
    owners = _plugins_with_problems(plugins)
    added: dict[str, list[tuple[Declaration, Plugin]]] = {name: [] for name in owners}
    for plugin in plugins:
        importer.register(plugin)
        declared = declarations.backends_in(plugin.folder)
        if not declared and plugin.name not in owners:
            lack = "no problem.py, and no file with a subclass of kernelwatt.Backend"
            raise BadInput(f"{plugin.folder}: this plugin has {lack}")
        for declaration in declared:
            name = _workload_of(declaration, plugin, [*workloads(), *owners])
            added.setdefault(name, []).append((declaration, plugin))
    found = dict(workloads())
    for name, backends in added.items():
        folder = owners[name].folder if name in owners else found[name].folder
        found[name] = workload = PythonWorkload(folder, owners.get(name), tuple(backends))
        if not workload.backends:
            advice = "add a file beside it with a subclass of kernelwatt.Backend"
            raise BadInput(f"{workload.place}: {name} has no backend: {advice}")
    return found


def _workloads_in(package: Path) -> dict[str, PythonWorkload]:
    folders = sorted(path.parent for path in package.glob("*/problem.py"))
    return {folder.name: PythonWorkload(folder) for folder in folders}


def _plugins_with_problems(plugins: Sequence[Plugin]) -> dict[str, Plugin]:
    """Return the plugins that define a workload, by name, after checking that no name is taken."""
    seen: dict[str, Plugin] = {}
    for plugin in plugins:
        if (other := seen.setdefault(plugin.name, plugin)) != plugin:
            raise BadInput(f"{plugin.folder}: its name clashes with {other.folder}: rename one")
    owners = {name: p for name, p in seen.items() if (p.folder / "problem.py").is_file()}
    for name, plugin in owners.items():
        if name in workloads() or name in ceilings():
            importer.register(plugin)
            place = PythonWorkload(plugin.folder, plugin).place
            raise BadInput(f"{place}: kernelwatt already has a workload {name}: rename this folder")
    return owners


def _workload_of(declaration: Declaration, plugin: Plugin, known: Collection[str]) -> str:
    """Return the workload that a plugin's backend names, or else that of its folder."""
    if stated := declaration.attributes.get("workload"):
        if identifier(stated.text) not in known:
            raise BadInput(f"{stated.place}: {unknown('workload', stated.text, known)}")
        return identifier(stated.text)
    if plugin.name not in known:
        advice = 'put a problem.py beside it, or name one, as in workload = "slab"'
        raise BadInput(f"{declaration.place}: {declaration.name} belongs to no workload: {advice}")
    return plugin.name
