"""Gather the source that the report shows beside each backend's speed."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path

from kernelwatt.catalog import sources
from kernelwatt.catalog.entries import BackendEntry
from kernelwatt.config.study import Study
from kernelwatt.planning.included import backend_of
from kernelwatt.records.listing import Listings
from kernelwatt.records.schema import PLUGIN_PREFIX, Record
from kernelwatt.text import decode

CODE = (".py", ".cu", ".cuh", ".cpp", ".h", ".hpp")
LARGEST_BYTES = 200_000
"""A larger file is generated, or a library."""


def listings(records: Iterable[Record], study: Study) -> Listings:
    found = Listings(files_of={}, texts={})
    wanted = {(r["workload"], r["backend"]): r for r in records if r["kind"] == "cell"}
    for record in (record for record in wanted.values() if backend_of(record, study)):
        workload = study.workloads[record["workload"]]
        backend = workload.backends[record["backend"]]
        files = _own_files(backend, workload.folder / "problem.py")
        found["files_of"].setdefault(workload.name, {})[backend.name] = list(files)
        found["texts"] |= files
    return found


@cache
def _own_files(backend: BackendEntry, problem: Path) -> dict[str, str]:
    """Its main files first."""
    main = [backend.file(path) for path in (backend.path, backend.built_file or backend.path)]
    owner = next((plugin for plugin in backend.plugins if plugin.folder == problem.parent), None)
    shared = sources.follow([(problem, owner)]).digests
    first = [sources.name_of(*file) for file in main]
    used = (name for name in sources.follow(main).digests if name not in shared)
    names = dict.fromkeys([*first, *filter(_is_a_backends, used)])
    paths = {name: sources.locate(name, backend.plugins) for name in names}
    return {
        name: decode(path.read_bytes())
        for name, path in paths.items()
        if path.suffix in CODE and path.is_file() and path.stat().st_size <= LARGEST_BYTES
    }


def _is_a_backends(name: str) -> bool:
    """Not a file of the harness, which every backend has."""
    is_in_a_workload = name.startswith("workloads/") and name.count("/") > 1
    is_own = is_in_a_workload or name.startswith(PLUGIN_PREFIX)
    return is_own and not name.endswith("__init__.py")
