"""Forecast how long a plan will take, and put that into a sentence."""

import logging
import math
from collections import Counter
from contextlib import suppress
from typing import NamedTuple

from kernelwatt.measure.job import Job
from kernelwatt.measure.tuning import finalists
from kernelwatt.planning.eta import timing_history
from kernelwatt.planning.eta.estimator import Basis, Estimator, PlannedJob, TimeEstimate
from kernelwatt.planning.plan import Plan
from kernelwatt.records.kinds import KINDS
from kernelwatt.records.schema import Record
from kernelwatt.runtimes import devices

_NOTABLE_SHARE = 0.2
"""The forecast says if over this share of its time rests on guesses or on another machine."""

logger = logging.getLogger(__name__)


class Share(NamedTuple):
    """The time that one job adds to the run, and what that estimate is based on."""

    seconds: float
    basis: Basis


def shares(plan: Plan) -> list[Share]:
    """Return the time that each of `plan.jobs` adds to the run.

    If the forecast fails, return an empty list, because that must not stop the run.
    """
    if not plan.jobs:
        return []
    try:
        return [
            Share((seconds + timing_history.JOB_OVERHEAD_S) / _parallelism(job), basis)
            for job, (seconds, basis) in zip(plan.jobs, _estimates(plan.jobs), strict=True)
        ]
    except Exception:
        logger.debug("the forecast failed", exc_info=True)
        return []


def announcement(plan: Plan, found: list[Share]) -> str:
    """Return a line such as "To measure: 4 cells, in about 20 seconds.", or "" for no jobs."""
    if not plan.jobs:
        return ""
    counts = Counter(job["record"]["kind"] for job in plan.jobs)
    *most, last = (_counted(counts[n], n, kind.plural) for n, kind in KINDS.items() if counts[n])
    line = f"To measure: {', '.join(most)} and {last}" if most else f"To measure: {last}"
    if found:
        line += f", in about {roughly(sum(share.seconds for share in found))}"
        if plan.is_queued:
            line += " of the jobs' time, without the queue"
        elif plan.parallel_gpus > 1:
            line += f" on {plan.parallel_gpus} GPUs"
    if plan.builds:
        line += f" (and {_counted(len(plan.builds), 'build', 'builds')})"
    return f"{line}.{_caveat(found)}"


def roughly(seconds: float, is_short: bool = False) -> str:
    """Return a rounded duration, such as "35 seconds", or "35 s" if `is_short`."""
    if seconds < 92.5:
        number, short, long = f"{max(5 * round(seconds / 5), 5)}", "s", "seconds"
    elif seconds < 99.5 * 60:
        number, short, long = f"{round(seconds / 60)}", "min", "minutes"
    else:
        number, short, long = f"{seconds / 3600:.{int(seconds < 36000)}f}", "h", "hours"
    return f"{number} {short if is_short else long}"


def _estimates(jobs: list[Job]) -> list[TimeEstimate]:
    stored = timing_history.stored_records([job["name"] for job in jobs])
    estimator = Estimator(stored.values(), timing_history.shipped_records())
    found = []
    for job in jobs:
        estimate = (
            _of_search(job, estimator) if "templates" in job else estimator.estimate(_wanted(job))
        )
        earlier = stored.get(job["name"])
        found.append(_after_failure(estimate, earlier, job) if earlier else estimate)
    return found


def _of_search(job: Job, estimator: Estimator) -> TimeEstimate:
    """Estimate a search as if each variant took as long as the default."""
    protocol = job["record"]["protocol"]
    trials = min(protocol["max_variants"], math.prod(map(len, protocol["space"].values())))
    finalist = [estimator.estimate(_wanted(template)) for template in job["templates"]]
    count = min(trials, finalists.usual_count(protocol["name"]))
    has_own_process = "program" in job or job["launcher"]
    trial_s = finalist[0].seconds * (0.5 if has_own_process else 0.15)
    return TimeEstimate(trials * trial_s + count * sum(own.seconds for own in finalist), "guess")


def _after_failure(estimate: TimeEstimate, earlier: Record, job: Job) -> TimeEstimate:
    """If the cell failed with the same code, expect it to fail again after the same time."""
    with suppress(*timing_history.DAMAGED_RECORD_ERRORS):
        if earlier["status"] != "ok" and 0 <= (seconds := earlier["wall_s"]) < math.inf:
            if earlier["status"] == "timeout":
                seconds = max(seconds, estimate.seconds)
            return TimeEstimate(min(seconds, job["timeout_s"] or math.inf), "here")
    return estimate


def _wanted(job: Job) -> PlannedJob:
    record, remote = job["record"], job["remote"]
    if remote and remote["is_queued"]:
        return PlannedJob(
            record, max(job["cores"], record["ranks"]), job["timeout_s"], remote["model"]
        )
    return PlannedJob(record, devices.host().cores, job["timeout_s"])


def _parallelism(job: Job) -> int:
    """Return how many jobs like this one run at the same time on this machine."""
    is_queued = job["remote"] and job["remote"]["is_queued"]
    return 1 if is_queued else max(len(job["candidate_gpus"]), 1)


def _caveat(found: list[Share]) -> str:
    total_s = sum(share.seconds for share in found)
    parts = {
        words: sum(share.seconds for share in found if share.basis == basis)
        for basis, words in (("elsewhere", "another machine's records"), ("guess", "guesses"))
    }
    named = [words for words, part_s in parts.items() if part_s > _NOTABLE_SHARE * total_s]
    if not named:
        return ""
    is_partial = sum(parts[words] for words in named) < (1 - _NOTABLE_SHARE) * total_s
    return f" That rests {'partly on' if is_partial else 'on'} {' and on '.join(named)}."


def _counted(count: int, singular: str, plural: str) -> str:
    return f"{count:,} {singular if count == 1 else plural}"
