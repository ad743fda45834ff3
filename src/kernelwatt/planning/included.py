"""Read the records of the bundles that a study includes."""

from collections import Counter

from kernelwatt.catalog.entries import BackendEntry
from kernelwatt.config.study import Study
from kernelwatt.planning import identity
from kernelwatt.records import bundle
from kernelwatt.records.kinds import CEILING
from kernelwatt.records.schema import Record


def included_records(study: Study) -> list[Record]:
    """Return the included records, marked with their `origin` and `source_changed`."""
    records: list[Record] = []
    seen: Counter[str] = Counter()
    for path in study.include:
        stem = path.resolve().parent.name if path.stem == "records" else path.stem
        seen[stem] += 1
        label = stem if seen[stem] == 1 else f"{stem} #{seen[stem]}"
        for record in bundle.read(path):
            record["origin"] = f"{label} / {record['origin']}" if "origin" in record else label
            if record["status"] == "ok" and (backend := backend_of(record, study)):
                record["source_changed"] = not identity.has_current_source(record, backend)
            records.append(record)
    return records


def backend_of(record: Record, study: Study) -> BackendEntry | None:
    """Return a record's backend, or None if the study does not have it.

    A ceiling has none, and neither has a function of `bench`, whatever its name.
    """
    if record.get("provenance", {}).get("shared_process"):
        return None
    workload = study.workloads.get(record["workload"]) if not CEILING.matches(record) else None
    return workload.backends.get(record["backend"]) if workload else None
