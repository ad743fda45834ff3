"""A cell that was timed in several processes, as one record with an interval over them."""

import math
import statistics
from collections.abc import Hashable
from typing import NamedTuple

from kernelwatt.analysis.groups import contender, latest, setting
from kernelwatt.records.key import group_by
from kernelwatt.records.schema import Record, Timing

NORMAL_95 = 1.96


class Spread(NamedTuple):
    """Of the logarithm of a kernel time."""

    mean: float
    variance: float
    """Of that mean."""
    freedom: float


def pooled(records: list[Record]) -> list[Record]:
    """The ok repeats of each cell become one, in the first's place. None does if one was wrong."""
    merged = {key: pool(own) for key, own in repeated(records).items()}
    together = set(merged)
    shown = []
    for record in records:
        if not together or "timing" not in record or (key := cell_key(record)) not in together:
            shown.append(record)
        elif whole := merged.pop(key, None):
            shown.append(whole)
    return shown


def repeated(records: list[Record]) -> dict[Hashable, list[Record]]:
    """The records of each cell that has several repeats."""
    cells = [record for record in records if record["kind"] == "cell"]
    if all(cell["repeat"] == 1 for cell in cells):
        return {}
    groups = {k: latest(own, lambda r: r["repeat"]) for k, own in group_by(cells, cell_key).items()}
    return {key: own for key, own in groups.items() if own[1:]}


def cell_key(record: Record) -> Hashable:
    return any_code_key(record), record["source_hash"], record["environment_hash"]


def any_code_key(record: Record) -> Hashable:
    return record["kind"], setting(record), contender(record), record["n"]


def trusted(repeats: list[Record]) -> list[Record]:
    """Those with a time. An answer that is right only sometimes earns none."""
    is_wrong = any(record["status"] == "wrong" for record in repeats)
    return [] if is_wrong else [record for record in repeats if "timing" in record]


def pool(repeats: list[Record]) -> Record | None:
    if not (own := trusted(repeats))[1:]:
        return next(iter(own), None)
    timings = [record["timing"] for record in own]
    mean, variance, freedom = between(timings)
    reach = quantile(freedom, 0.95) * math.sqrt(variance)
    timing: Timing = {
        **timings[0],
        "kernel_s": math.exp(mean),
        "interval_s": (math.exp(mean - reach), math.exp(mean + reach)),
        "samples_s": [sample for timing in timings for sample in timing["samples_s"]],
        "stopped": f"{len(own)} repeats",
        "enqueue_s": _median([timing["enqueue_s"] for timing in timings]),
        "warm_total_s": _median([timing["warm_total_s"] for timing in timings]),
        "total_s": statistics.median(timing["total_s"] for timing in timings),
        "total_samples_s": [total for timing in timings for total in timing["total_samples_s"]],
        "phases_s": {
            phase: statistics.median(
                t["phases_s"][phase] for t in timings if phase in t["phases_s"]
            )
            for phase in timings[0]["phases_s"]
        },
    }
    if any("clock" in timing for timing in timings):
        timing["clock"] = "host"
    conditions = [found for record in own for found in record.get("conditions", [])]
    whole: Record = {**own[0], "repeat": 1, "timing": timing, "conditions": conditions}
    if "mpi" in whole:
        spent = [r["mpi"]["communication_s"] / r["timing"]["kernel_s"] for r in own if "mpi" in r]
        communication_s = statistics.median(spent) * timing["kernel_s"]
        whole["mpi"] = {**whole["mpi"], "communication_s": communication_s}
    return whole


def _median(times: list[float | None]) -> float | None:
    known = [time for time in times if time is not None]
    return statistics.median(known) if known else None


def between(timings: list[Timing]) -> Spread:
    """Of two or more processes. Medians that agree by luck count as no surer than each is."""
    logs = [math.log(timing["kernel_s"]) for timing in timings]
    inner = statistics.fmean(within(timing) or 0 for timing in timings)
    variance = max(statistics.variance(logs), inner) / len(logs)
    return Spread(statistics.fmean(logs), variance, len(logs) - 1)


def within(timing: Timing) -> float | None:
    """The variance of the logarithm of one process's median, from its interval."""
    low, high = timing["interval_s"] or (0, 0)
    return (math.log(high / low) / 2 / NORMAL_95) ** 2 if 0 < low <= high else None


def quantile(freedom: float, confidence: float) -> float:
    """Of Student's t, for a two-sided interval."""
    from scipy.special import stdtrit  # slow to import, and most studies repeat nothing

    return float(stdtrit(min(freedom, 1e9), (1 + confidence) / 2))
