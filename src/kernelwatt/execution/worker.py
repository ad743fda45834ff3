"""Measure the cells of one Snakemake job, and store each record as soon as it is known."""

import logging
from pathlib import Path
from typing import IO

from kernelwatt.analysis import units
from kernelwatt.execution import kept_records, locks, progress, supervisor
from kernelwatt.measure.job import Job, Remote
from kernelwatt.records.schema import Outcome, Record
from kernelwatt.runtimes.device import Device

logger = logging.getLogger(__name__)


def run_jobs(jobs: list[Job], run: Path, log: IO[str]) -> None:
    """Measure the cells in order. `run` is the run's folder, and `log` gets their output."""
    if remote := jobs[0]["remote"]:
        _run_remotely(jobs, remote, run, log)
    else:
        for job in jobs:
            _report(job, _measure(job, run, log), run)


def _run_remotely(jobs: list[Job], remote: Remote, run: Path, log: IO[str]) -> None:
    from kernelwatt.execution import node_setup  # it loads the planner, which is slow

    done = 0
    try:
        device = node_setup.find_device(jobs[0], remote)
        for job in jobs:
            _report(job, _measure(node_setup.replan(job, device), run, log, device), run)
            done += 1
    except node_setup.UnsuitableNode as error:
        for job in jobs[done:]:
            record = supervisor.record_of(job, Outcome(status="failed", reason=str(error)))
            kept_records.save_unless_worse(job["name"], record, run)
            _report(job, record, run)
        log.write(f"error: {error}\n")
        raise SystemExit(f"error: {error}") from None


def _measure(job: Job, run: Path, log: IO[str], device: Device | None = None) -> Record:
    if "templates" in job and job["record"]["status"] != "skipped":
        return _search(job, run, log, device)
    with locks.measuring(job["candidate_gpus"]) as gpu:
        earlier = kept_records.ok_record(job["name"])
        if earlier and not job["forced"]:
            # A job that outlived a killed run stored this record, or this job did before Slurm
            # requeued it.
            return earlier
        progress.append(run, progress.CellEvent(job["name"]))
        record = supervisor.supervise(_on_gpu(gpu, job), log)
    if record["status"] == "failed":
        supervisor.rule_out_other_causes(job, run)
    is_stored = kept_records.save_unless_worse(job["name"], record, run)
    if not is_stored and record["status"] == "skipped":  # memory is short just now
        logger.warning("%s is skipped this time: keeping its earlier record", job["name"])
    return record


def _search(job: Job, run: Path, log: IO[str], device: Device | None) -> Record:
    from kernelwatt.execution.search import SearchJob  # it loads the planner, which is slow

    with locks.measuring([]):
        progress.append(run, progress.CellEvent(job["name"]))
        return SearchJob(job, device or Device.from_json(job["device"]), run, log).run()


def _report(job: Job, record: Record, run: Path) -> None:
    detail = record["reason"]
    if "timing" in record:
        detail = units.seconds(record["timing"]["kernel_s"]) + ", unranked" * ("unranked" in record)
    elif "energy" in record:
        joules = record["energy"]["total"]["joules_per_unit"]
        detail = f"{units.prefixed(joules, 'J')} per {record['unit']}, in a whole run"
    elif "profile" in record:
        detail = record["profile"]["native_report"]
    elif "search" in record:
        detail = f"{len(record['trials'])} of {record['search']['variants']} variants tried"
    progress.append(
        run, progress.CellEvent(job["name"], record["status"], detail, record.get("wall_s"))
    )


def _on_gpu(uuid: str, job: Job) -> Job:
    """Return a copy of the job that targets the GPU `uuid`, which the worker has locked."""
    if not (uuid and job["target"]["uuid"]):
        return job
    return {**job, "target": {**job["target"], "uuid": uuid}, "rank_gpus": [uuid]}
