"""Describe a cell as a job, with the build that it needs."""

from dataclasses import asdict
from pathlib import Path

from kernelwatt.catalog import params
from kernelwatt.measure.job import Job, Remote
from kernelwatt.planning import identity, provenance
from kernelwatt.planning.cell import Cell
from kernelwatt.planning.planner import BUILDS
from kernelwatt.planning.record_names import name_of
from kernelwatt.runtimes.node_pool import NodePool
from kernelwatt.runtimes.platform import Target


def job_for(cell: Cell, builds: Path = BUILDS, *, timed: bool = True, forced: bool = False) -> Job:
    """Return the job that measures a cell. `builds` is the folder for compiled code."""
    backend, device = cell.backend, cell.device
    record, planner = identity.blank_record(cell), cell.planner
    versions = planner.environment.versions | identity.profiler_version(cell)
    record["provenance"] = {
        **provenance.common(),
        "versions": {} if device.is_remote else versions,
        **planner.provenance(),
    }
    job = Job(
        name=name_of(record),
        record=record,
        inputs=params.paths(cell.problem),
        target=Target(
            platform=backend.platform.name,
            device_platform=device.platform,
            uuid=device.uuid,
            address={} if device.is_remote else backend.platform.address(device),
        ),
        rank_gpus=cell.rank_gpus,
        candidate_gpus=cell.candidate_gpus,
        cores=planner.cores,
        remote=_remote(cell),
        timeout_s=cell.timeout_s,
        profiler=cell.profiler.path if cell.profiler else "",
        timed=timed,
        forced=forced,
        **planner.job_part(builds),  # type: ignore[typeddict-item]
    )
    if cell.search:  # the worker builds the variants, all at once
        job["templates"] = [job_for(template, builds) for template in cell.search.templates]
        job["build"], job["program_builds"] = None, []
        if not device.is_remote:
            job["device"] = asdict(device)
    return job


def _remote(cell: Cell) -> Remote | None:
    if not cell.device.is_remote:
        return None
    pool = cell.device.pool or NodePool()
    return Remote(
        is_queued=bool(cell.device.pool),
        is_exclusive=pool.is_exclusive(cell.nodes),
        model=pool.model,
        modules=list(pool.modules),
        launcher=pool.launcher,
        nodes=cell.nodes,
        cores=cell.device.cores if cell.device.pool and not cell.backend.has_ranks else 0,
        conda=cell.device.conda,
    )
