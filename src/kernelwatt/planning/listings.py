"""Gather what the report shows of the workloads and backends: descriptions and source code."""

import hashlib
import inspect
import re
from collections.abc import Iterable
from contextlib import suppress

from kernelwatt.catalog.entries import WorkloadEntry
from kernelwatt.catalog.python_entries import PythonWorkload
from kernelwatt.config.study import Study
from kernelwatt.planning.included import backend_of
from kernelwatt.planning.planners import planner_for
from kernelwatt.records.kinds import CELL
from kernelwatt.records.listing import Listings, WorkloadInfo
from kernelwatt.records.schema import PLUGIN_PREFIX, Record

_HAS_SECTION = re.compile(rb"^def\s+section\s*\(", re.MULTILINE)
"""Any other report.py of a plugin is a backend or a script of its own, and is never imported."""


def listings(records: Iterable[Record], study: Study) -> Listings:
    """Return the source files of the backends that these records measured."""
    found = Listings(files_of={}, texts={})
    wanted = {(r["workload"], r["backend"]): r for r in records if CELL.matches(r)}
    for record in (record for record in wanted.values() if backend_of(record, study)):
        workload = study.workloads[record["workload"]]
        backend = workload.backends[record["backend"]]
        files = planner_for(backend).listing(backend)
        if any(found["texts"].get(name, text) != text for name, text in files.items()):
            # Two programs' folders have the same name.
            whose = f"{workload.name} {backend.name}/"
            files = {whose + name.removeprefix(PLUGIN_PREFIX): text for name, text in files.items()}
        found["files_of"].setdefault(workload.name, {})[backend.name] = list(files)
        found["texts"] |= files
    names = dict.fromkeys(name for name, _ in wanted if name in study.workloads)
    found["workloads"] = {name: _info(study.workloads[name]) for name in names}
    return found


def _info(workload: WorkloadEntry) -> WorkloadInfo:
    doc = inspect.cleandoc(workload.problem.__doc__ or "")
    is_generated = doc.startswith(f"{workload.problem.__name__}(")  # by @dataclass
    info = WorkloadInfo(description="" if is_generated else doc, plugin="", digest="")
    if isinstance(workload, PythonWorkload) and workload.owner:
        with suppress(OSError):
            if _HAS_SECTION.search((workload.folder / "report.py").read_bytes()):
                files = sorted(path for path in workload.folder.glob("*.py") if path.is_file())
                digest = hashlib.sha256(b"\0".join(path.read_bytes() for path in files))
                info |= {"plugin": str(workload.folder), "digest": digest.hexdigest()}
    return info
