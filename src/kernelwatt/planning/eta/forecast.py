"""How long a plan will take."""

import math
from collections import Counter
from contextlib import suppress
from typing import NamedTuple

from kernelwatt.execution.progress import roughly
from kernelwatt.measure.job import Job
from kernelwatt.planning.eta import timing_history
from kernelwatt.planning.eta.estimator import Basis, Estimator, TimeEstimate, Wanted
from kernelwatt.planning.plan import Plan
from kernelwatt.records.schema import Record
from kernelwatt.runtimes import devices

_PLURALS = {"cell": "cells", "ceiling": "ceilings", "energy": "energies", "profile": "profiles"}
_WORTH_A_WORD = 0.2
"""The share of the time from which a weaker basis is named."""


class Share(NamedTuple):
    """What a job adds to the length of its run."""

    seconds: float
    basis: Basis


def announcement(plan: Plan, found: list[Share]) -> str:
    """One line from its `shares`, or "" if nothing is to be measured."""
    if not (jobs := jobs_of(plan)):
        return ""
    counts = Counter(job["record"]["kind"] for job in jobs)
    *most, last = (_counted(counts[k], k, plural) for k, plural in _PLURALS.items() if counts[k])
    line = f"To measure: {' and '.join(filter(None, [', '.join(most), last]))}"
    if found:
        line += f", in about {roughly(sum(share.seconds for share in found))}"
        if is_queued(plan):
            line += " of the jobs' time, without the queue"
        elif plan.cards > 1:
            line += f" on {plan.cards} cards"
    if plan.builds:
        line += f" (and {_counted(len(plan.builds), 'build', 'builds')})"
    return f"{line}.{_caveat(found)}"


def shares(plan: Plan) -> list[Share]:
    """In the order of `jobs_of`. There are none if the forecast fails, as the run must go on."""
    with suppress(Exception):
        jobs = jobs_of(plan)
        found = _estimates([job["name"] for job in jobs], list(map(_wanted, jobs)))
        return [
            Share((seconds + timing_history.HAND_OVER_S) / _lanes(job), basis)
            for job, (seconds, basis) in zip(jobs, found, strict=True)
        ]
    return []


def jobs_of(plan: Plan) -> list[Job]:
    return [job for task in plan.tasks.values() for job in task.jobs]


def is_queued(plan: Plan) -> bool:
    return any(task.request for task in plan.tasks.values())


def _estimates(names: list[str], wanted: list[Wanted]) -> list[TimeEstimate]:
    own = timing_history.stored(names)
    estimator = Estimator(own.values(), timing_history.reference())
    found = []
    for name, one in zip(names, wanted, strict=True):
        estimate = estimator.estimate(one)
        found.append(_if_tried(estimate, own[name], one) if name in own else estimate)
    return found


def _if_tried(estimate: TimeEstimate, earlier: Record, wanted: Wanted) -> TimeEstimate:
    """With the same code, a cell that did not end well is likely to end so again."""
    with suppress(*timing_history.DAMAGED):
        if earlier["status"] != "ok" and 0 <= (seconds := earlier["wall_s"]) < math.inf:
            if earlier["status"] == "timeout":
                seconds = max(seconds, estimate.seconds)
            return TimeEstimate(min(seconds, wanted.timeout_s or math.inf), "here")
    return estimate


def _wanted(job: Job) -> Wanted:
    record, away = job["record"], job["away"]
    if away and away["is_queued"]:
        return Wanted(record, max(job["cores"], record["ranks"]), job["timeout_s"], away["model"])
    return Wanted(record, devices.host().cores, job["timeout_s"])


def _lanes(job: Job) -> int:
    """How many of its like run at once on this machine."""
    return 1 if job["away"] and job["away"]["is_queued"] else max(len(job["choices"]), 1)


def _caveat(found: list[Share]) -> str:
    total_s = sum(share.seconds for share in found)
    parts = {
        words: sum(share.seconds for share in found if share.basis == basis)
        for basis, words in (("elsewhere", "another machine's records"), ("guess", "guesses"))
    }
    named = [words for words, part_s in parts.items() if part_s > _WORTH_A_WORD * total_s]
    if not named:
        return ""
    is_partial = sum(parts[words] for words in named) < (1 - _WORTH_A_WORD) * total_s
    return f" That rests {'partly ' * is_partial}on {' and on '.join(named)}."


def _counted(count: int, singular: str, plural: str) -> str:
    return f"{count:,} {singular if count == 1 else plural}"
