"""Decide what a study still needs, from the records that exist. Planning writes nothing."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from kernelwatt.measure.job import Build, Job
from kernelwatt.pipeline import identity
from kernelwatt.pipeline.manifest import Manifest
from kernelwatt.records import bundle, store
from kernelwatt.records.codec import Unreadable
from kernelwatt.records.format import Record
from kernelwatt.study.cells import Cell
from kernelwatt.study.study import Study

BUILDS = Path("results", "builds")


@dataclass(frozen=True)
class Plan:
    manifest: Manifest
    jobs: dict[str, Job]
    builds: dict[str, Build]
    bundle_is_current: bool
    warnings: list[str]


def included_records(study: Study) -> list[Record]:
    """The included bundles' records, each marked with a name for the bundle that it came from."""
    records: list[Record] = []
    seen: Counter[str] = Counter()
    for path in study.include:
        stem = path.resolve().parent.name if path.stem == "records" else path.stem
        seen[stem] += 1
        label = stem if seen[stem] == 1 else f"{stem} #{seen[stem]}"
        for record in bundle.read(path):
            record["origin"] = f"{label} / {record['origin']}" if "origin" in record else label
            records.append(record)
    return records


def make_plan(study: Study, cells: list[Cell], included: list[Record], forced: bool) -> Plan:
    manifest = Manifest(title=study.name, cells=[], included=included)
    jobs, current = {}, []
    warnings = [
        f"{experiment.place}: '{key}' is not measured by this version; its values stay missing"
        for experiment in study.experiments
        for key in experiment.unmeasured
    ]
    for cell in cells:
        blank = identity.blank_record(cell)
        name = None if blank["status"] == "skipped" else identity.name_of(blank)
        manifest["cells"].append((name, blank))
        try:
            stored = store.load(name) if name else None
        except Unreadable as error:
            stored = None
            warnings.append(f"{store.path_of(str(name))} is damaged ({error}): measuring it again")
        current.append(stored or blank)
        if name and (forced or stored is None or stored["status"] != "ok"):
            jobs[name] = identity.job_for(cell, BUILDS, forced=forced)

    needed = [job["build"] for job in jobs.values() if job["build"]]
    builds = {b["name"]: b for b in needed if forced or not Path(b["library"]).exists()}
    path = study.folder / "records.jsonl"
    is_current = (
        not jobs and path.is_file() and path.read_bytes() == bundle.dump(current + included)
    )
    return Plan(manifest, jobs, builds, is_current, warnings)
