"""Choose the variants of a search that are measured in full.

The fastest of many quick timings owes something to luck, so no trial's time is ever reported as a
result. The leaders and the default are measured again, and those times decide.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from kernelwatt.records.schema import FAULTS, Outcome
from kernelwatt.records.search import Trial, Variant

LEADERS = 3
"""How many of the fastest variants become finalists."""
ENERGY_EXTRAS, MAX_ENERGY_SLOWDOWN = 4, 1.5
"""A search for energy adds this many variants from those that take at most this much longer.

One that takes 1.5 times as long saves energy only if it draws a third less power.
"""
MAX_UNRANKED = 5
"""An unranked finalist cannot win, so the next leader joins it, up to this many times."""

Measure = Callable[[Variant], Outcome]


def choose(
    trials: list[Trial], default: Variant, objective: str, measurements: Sequence[Measure]
) -> list[Variant]:
    """Measure the leaders and the default, and return those that passed every measurement.

    The trial of any other gets the status and the reason of the measurement that it failed.

    Args:
        trials: The search's trials.
        default: The backend's default variant.
        objective: "time" or "energy".
        measurements: Each measures a variant in one way. The first times it.
    """
    finalists: list[Trial] = []
    while not finalists and any(trial["status"] == "ok" for trial in trials):
        finalists = _timed(trials, default, objective, measurements[0])
        for measure in measurements[1:]:
            for trial in finalists:
                if (outcome := measure(trial["tunables"]))["status"] in FAULTS:
                    _reject(trial, outcome)
            finalists = [trial for trial in finalists if trial["status"] == "ok"]
    return [trial["tunables"] for trial in finalists]


def usual_count(objective: str) -> int:
    """Return how many finalists a large search has if none is rejected or unranked."""
    return LEADERS + 1 + ENERGY_EXTRAS * (objective == "energy")


def without_finalists(trials: list[Trial]) -> Outcome:
    """Return the outcome of a search in which no variant was right."""
    first = next((trial for trial in trials if trial["status"] in FAULTS), trials[0])
    if first["status"] == "skipped":
        return Outcome(status="skipped", reason=first["reason"], trials=trials)
    reason = f"none of the {len(trials)} variants tried is right. The first: {first['reason']}"
    return Outcome(status="failed", reason=reason, trials=trials)


def _timed(trials: list[Trial], default: Variant, objective: str, time: Measure) -> list[Trial]:
    chosen: list[Trial] = []
    unranked: list[Trial] = []

    def add(trial: Trial) -> bool:
        """Time a variant unless that has been done. Return whether it may win."""
        if trial["status"] == "ok" and trial not in chosen:
            if (outcome := time(trial["tunables"]))["status"] != "ok":
                _reject(trial, outcome)
                return False
            chosen.append(trial)
            if "unranked" in outcome:
                unranked.append(trial)
        return trial in chosen and trial not in unranked

    by_time = sorted((t for t in trials if t["status"] == "ok"), key=lambda t: t["kernel_s"])
    leaders: list[Trial] = []
    for trial in by_time:
        if len(leaders) == LEADERS or len(unranked) == MAX_UNRANKED:
            break
        if add(trial):
            leaders.append(trial)
    for trial in (trial for trial in by_time if trial["tunables"] == default):
        add(trial)
    if objective == "energy" and leaders:
        limit_s = MAX_ENERGY_SLOWDOWN * leaders[0]["kernel_s"]
        promising = [trial for trial in by_time if trial["kernel_s"] <= limit_s]
        for trial in islice(_most_different(promising, chosen), ENERGY_EXTRAS):
            add(trial)
    return chosen


def _most_different(candidates: list[Trial], chosen: list[Trial]) -> Iterator[Trial]:
    """Yield, again and again, the candidate that shares the fewest values with any chosen one."""

    def novelty(trial: Trial) -> tuple[int, int]:
        values = trial["tunables"].items()
        others = [other["tunables"] for other in chosen]
        unseen = sum(all(other[name] != value for other in others) for name, value in values)
        return unseen, min(sum(other[name] != value for name, value in values) for other in others)

    while left := [t for t in candidates if t["status"] == "ok" and t not in chosen]:
        yield max(left, key=novelty)


def _reject(trial: Trial, outcome: Outcome) -> None:
    trial["status"], trial["reason"] = outcome["status"], outcome["reason"]
    del trial["kernel_s"]
