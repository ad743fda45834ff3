"""Gather the source that the report shows beside each backend's speed."""

from collections.abc import Iterable

from kernelwatt.config.study import Study
from kernelwatt.planning.included import backend_of
from kernelwatt.planning.planners import planner_for
from kernelwatt.records.kinds import CELL
from kernelwatt.records.listing import Listings
from kernelwatt.records.schema import PLUGIN_PREFIX, Record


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
    return found
