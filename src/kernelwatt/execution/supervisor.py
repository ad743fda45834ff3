"""Run a job in a child process, and make a record of it whatever happens."""

import time
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import IO, cast

from kernelwatt.execution import builder, cell_process, disk, source_guard
from kernelwatt.measure.job import Job, plugins_of
from kernelwatt.planning import provenance
from kernelwatt.records import formats
from kernelwatt.records.schema import Outcome, Record

SIGNAL_DELAY_S = 2


def supervise(job: Job, log: IO[str]) -> Record:
    """Run the job and return its record. The process's output goes to `log`."""
    start_s = time.monotonic()
    added: dict[str, str] = {}
    if job["remote"] and job["record"]["status"] == "skipped":  # found out only on the node
        outcome = Outcome(status="skipped", reason=job["record"]["reason"])
    elif failure := builder.failure(job):
        outcome = failure
    else:
        outcome, added = source_guard.run(job, partial(_run_process, job, log), log)
    record = source_guard.with_added_files(record_of(job, outcome), added)
    return {**record, "wall_s": round(time.monotonic() - start_s, 3)}


def _run_process(job: Job, log: IO[str]) -> Outcome:
    if job["profiler"]:
        # Imported late, so that only profiled cells wait for the profile parsers to load.
        from kernelwatt.execution import profiling

        return profiling.run(job, log)
    return cell_process.run(job, log, cell_process.environment_for(job))


def rule_out_other_causes(job: Job, run: Path) -> None:
    """Call this before recording a failure. It does not return if the cell was not to blame.

    A full disk raises OSError. And when Slurm ends a job, a cell's process may die just before the
    worker gets the signal too, so this waits for that.
    """
    disk.check(run, Path(job["compile_cache"]))
    if job["remote"] and job["remote"]["is_queued"]:
        time.sleep(SIGNAL_DELAY_S)


def record_of(job: Job, outcome: Outcome) -> Record:
    """Return the job's record, completed by an outcome and dated now."""
    folders = [plugin.folder for plugin in plugins_of(job)]
    record = cast(Record, {**job["record"], **outcome})
    record["reason"] = provenance.publishable(outcome["reason"], folders)
    record["measured_at"] = datetime.now(UTC).isoformat(timespec="milliseconds")
    if unranked := outcome.get("unranked"):
        record["unranked"] = [provenance.publishable(text, folders) for text in unranked]
    return formats.stamped(record)
