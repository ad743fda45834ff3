"""Carry out one Snakemake job's cells, and file each record as soon as it is known."""

import sys
import time
from typing import IO

from kernelwatt.execution import console, locks, progress, supervisor
from kernelwatt.measure.job import Job
from kernelwatt.records import store
from kernelwatt.records.schema import Outcome, Record

SIGNAL_DELAY_S = 2


def work_through(jobs: list[Job], log: IO[str]) -> None:
    if not (away := jobs[0]["away"]):
        for job in jobs:
            _tell(job, _measured(job, log))
        return

    from kernelwatt.execution import node_setup  # it loads the planner

    left = list(jobs)
    try:
        device = node_setup.find_device(jobs[0], away)
        while left:
            _tell(left[0], _measured(node_setup.take_up(left[0], away, device), log))
            del left[0]
    except node_setup.Unfit as error:
        failure = Outcome(status="failed", reason=str(error))
        for job in left:
            if not _earlier(job):
                store.save(job["name"], supervisor.record_of(job, failure))
            _count(job, None)
        print(f"error: {error}", file=log)
        raise SystemExit(f"error: {error}") from None


def _tell(job: Job, record: Record) -> None:
    line = f"{_count(job, record.get('wall_s'))} {console.summary(record)}".lstrip()
    sys.stderr.write(f"{line}\n")  # in one piece, as other cards' jobs write too


def _count(job: Job, took_s: float | None) -> str:
    return progress.finish(job["ticket"], took_s, time.time()) if "ticket" in job else ""


def _measured(job: Job, log: IO[str]) -> Record:
    with locks.measuring(job["choices"]) as card:
        earlier = _earlier(job)
        if earlier and not job["forced"]:
            return earlier  # by a job that outlived a killed run, or by this one before a requeue
        record = supervisor.supervise(_on(card, job), log)
    if earlier and record["status"] == "skipped":  # memory is short just now
        print("warning: keeping this cell's earlier record", file=sys.stderr)
        return record
    if job["away"] and job["away"]["is_queued"] and record["status"] == "failed":
        time.sleep(SIGNAL_DELAY_S)  # when Slurm ends a job, the cell may die just before we do
    store.save(job["name"], record)
    return record


def _earlier(job: Job) -> Record | None:
    record = store.load_if_valid(job["name"])
    return record if record and record["status"] == "ok" else None


def _on(card: str, job: Job) -> Job:
    """The same job, on another card of its model."""
    if not job["uuid"] or card in ("", job["uuid"]):
        return job
    listing = job["listing"]
    if listing and listing["uuid"]:
        listing = listing | {"uuid": listing["uuid"][:4] + card[4:]}
    return {**job, "uuid": card, "cards": [card], "listing": listing}
