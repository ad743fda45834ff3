"""Decide what a study still needs, from the records that exist. Planning writes nothing."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from kernelwatt.config.study import Study
from kernelwatt.execution.slurm.request import Request, request
from kernelwatt.measure.job import Build, Job
from kernelwatt.planning import identity
from kernelwatt.planning.cell import Cell
from kernelwatt.planning.listings import listings
from kernelwatt.planning.manifest import Manifest, shown
from kernelwatt.records import bundle, store
from kernelwatt.records.codec import UnreadableRecord
from kernelwatt.records.schema import Record

BUILDS = Path("results", "builds")
MANY_JOBS, MERGED_CELLS = 200, 30
RULE_OF_KIND = {"cell": "measure", "ceiling": "ceilings", "energy": "energy", "profile": "profile"}


@dataclass(frozen=True)
class Task:
    """One of Snakemake's jobs."""

    receipt: str
    """Its suffix is the rule's name."""
    jobs: list[Job]
    request: Request


@dataclass(frozen=True)
class Plan:
    manifest: Manifest
    tasks: dict[str, Task]
    """By the stem of their receipt."""
    builds: dict[str, Build]
    bundle_is_current: bool
    warnings: list[str]

    @cached_property
    def cards(self) -> int:
        """How many of this machine's its timings can use at once."""
        return len({card for task in self.tasks.values() for card in task.jobs[0]["choices"]})

    @cached_property
    def has_energy(self) -> bool:
        records = [*(blank for _, blank in self.manifest["cells"]), *self.manifest["included"]]
        return any(record["kind"] == "energy" for record in records)


def make_plan(
    study: Study, cells: list[Cell], included: list[Record], forced: Collection[str]
) -> Plan:
    """`forced` are the rules whose cells are measured again."""
    named: list[tuple[str | None, Record]] = []
    store.refresh()
    wanted: dict[str, list[Cell]] = {}
    pairs, warnings = [], []
    for cell in cells:
        blank = identity.blank_record(cell)
        name = None if blank["status"] == "skipped" else identity.name_of(blank)
        named.append((name, blank))
        try:
            stored = store.load(name) if name else None
        except UnreadableRecord as error:
            stored = None
            warnings.append(f"{store.path_of(str(name))} is damaged ({error}): measuring it again")
        pairs.append((stored, blank))
        rule = RULE_OF_KIND[cell.kind]
        if name and (rule in forced or stored is None or stored["status"] != "ok"):
            wanted.setdefault(_stem(cell, blank, name), []).append(cell)

    tasks = {stem: _task(stem, own, forced) for stem, own in _merged(wanted).items()}
    builds = {
        f"{build['name']}.build": build
        for task in tasks.values()
        for job in task.jobs
        if (build := job["build"]) and (job["forced"] or not Path(build["library"]).exists())
    }
    code = listings([*(blank for name, blank in named if name), *included], study)
    manifest = Manifest(
        title=study.name, cells=named, included=included, claims=study.claims, listings=code
    )
    path = study.folder / "records.jsonl"
    is_current = (
        not tasks and path.is_file() and path.read_bytes() == bundle.dump(shown(pairs) + included)
    )
    return Plan(manifest, tasks, builds, is_current, warnings)


def _stem(cell: Cell, blank: Record, name: str) -> str:
    """Cells with one stem share a job: a device's ceilings, and on Slurm a backend's sizes."""
    if cell.kind == "ceiling":
        return identity.fingerprint(cell.device.name)
    return identity.name_of({**blank, "n": 0}).replace("-0-", "-") if cell.device.pool else name


def _merged(wanted: dict[str, list[Cell]]) -> dict[str, list[Cell]]:
    """Rather than flood a queue, let cells that differ in their parameters share a job too."""
    if len(wanted) <= MANY_JOBS:
        return wanted
    merged: dict[str, list[Cell]] = {}
    latest: dict[object, list[Cell]] = {}
    for stem, cells in wanted.items():
        first = cells[0]
        key = first.backend, first.device, first.ranks, first.kind, first.repeat
        if first.device.pool and key in latest and len(latest[key]) + len(cells) <= MERGED_CELLS:
            latest[key] += cells
        else:
            merged[stem] = latest[key] = cells
    return merged


def _task(stem: str, cells: list[Cell], forced: Collection[str]) -> Task:
    rule, pool = RULE_OF_KIND[cells[0].kind], cells[0].device.pool
    if rule != "ceilings":  # if the time runs out, most cells are done
        cells.sort(key=lambda cell: cell.problem.n)
    jobs = [identity.job_for(cell, BUILDS, forced=rule in forced) for cell in cells]
    return Task(f"{stem}.{rule}", jobs, request(cells, pool) if pool else {})
