"""Pool the repeats of a cell, each timed in its own process, into one record."""

import math
import statistics
from collections.abc import Hashable

from kernelwatt.analysis import mpi
from kernelwatt.analysis.groups import key_in_bundle, latest
from kernelwatt.analysis.uncertainty import between_processes, t_quantile
from kernelwatt.records.key import group_by
from kernelwatt.records.kinds import CELL
from kernelwatt.records.schema import Record, Timing


def repeated(records: list[Record]) -> dict[Hashable, list[Record]]:
    """Return the records of each cell that has several repeats, by `pooling_key`."""
    cells = CELL.select(records)
    if all(cell["repeat"] == 1 for cell in cells):
        return {}
    groups = {
        k: latest(own, lambda r: r["repeat"]) for k, own in group_by(cells, pooling_key).items()
    }
    return {key: own for key, own in groups.items() if own[1:]}


def pooling_key(record: Record) -> Hashable:
    """Return a key that is equal for repeats of one cell with the same code and packages."""
    return key_of_any_repeat(record), record["source_hash"], record["environment_hash"]


def key_of_any_repeat(record: Record) -> Hashable:
    """Return a key that is equal for all repeats of one cell, whatever their code."""
    return key_in_bundle(record, "repeat")


def trusted(repeats: list[Record]) -> list[Record]:
    """Return the repeats that have a time, or none at all if any repeat gave a wrong answer."""
    is_wrong = any(record["status"] == "wrong" for record in repeats)
    return [] if is_wrong else [record for record in repeats if "timing" in record]


def pool(repeats: list[Record]) -> Record | None:
    """Merge a cell's trusted repeats into one record, or return None if it has none.

    The kernel time is the geometric mean of the repeats', with a 95% t interval over them.
    """
    if not (own := trusted(repeats))[1:]:
        return next(iter(own), None)
    timings = [record["timing"] for record in own]
    mean, variance, degrees_of_freedom = between_processes(timings)
    half_width = t_quantile(degrees_of_freedom, 0.95) * math.sqrt(variance)
    timing: Timing = {
        **timings[0],
        "kernel_s": math.exp(mean),
        "interval_s": (math.exp(mean - half_width), math.exp(mean + half_width)),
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
    if any(timing.get("clock") == "host" for timing in timings):
        timing["clock"] = "host"
    conditions = [found for record in own for found in record.get("conditions", [])]
    whole: Record = {**own[0], "repeat": 1, "timing": timing, "conditions": conditions}
    if "mpi" in whole and (spent := _median(list(map(mpi.communicating, own)))) is not None:
        whole["mpi"] = {**whole["mpi"], "communication_s": spent * timing["kernel_s"]}
    return whole


def _median(times: list[float | None]) -> float | None:
    known = [time for time in times if time is not None]
    return statistics.median(known) if known else None
