"""Joules per unit of work, from a window of the meter and the runs that fell into it."""

import math
import statistics
from bisect import bisect_left
from typing import Any, TypedDict

from kernelwatt.records.energy import Loop

PARTS = 3
COVERAGE = 2
"""An uncertainty is this many standard uncertainties."""

Progress = list[tuple[float, int]]
"""Moments, and how many runs had finished by each."""


class Window(TypedDict):
    start_s: float
    end_s: float
    error_s: float
    """How far off its length can be."""
    joules: float
    states: list[dict[str, Any]]
    """The card's power, utilisation and conditions, at even intervals."""


def loop_figures(window: Window, progress: Progress, work: int, idle_power_w: float) -> Loop:
    window_s, states = window["end_s"] - window["start_s"], window["states"]
    runs = _runs_by(window["end_s"], progress) - _runs_by(window["start_s"], progress)
    power_w = window["joules"] / window_s
    # A run need not draw power evenly, so a part of one may cost less or more than its share.
    odd_s = abs(runs - max(round(runs), 1)) * window_s / runs
    relative_error = math.hypot(
        window["error_s"] / math.sqrt(3) / window_s,
        odd_s / math.sqrt(3) * (power_w - idle_power_w) / window["joules"],
        _spread(window, progress),
    )
    joules_per_unit = window["joules"] / runs / work
    throttles = _known(states, "throttle_reasons")
    return Loop(
        joules_per_unit=joules_per_unit,
        uncertainty_j=COVERAGE * relative_error * joules_per_unit,
        power_w=power_w,
        utilisation=_mean(states, "utilisation"),
        window_s=window_s,
        runs=runs,
        sm_clock_mhz=_mean(states, "sm_clock_mhz"),
        memory_clock_mhz=_mean(states, "memory_clock_mhz"),
        temperature_c=max(_known(states, "temperature_c"), default=None),
        throttle_reasons=sorted(set().union(*throttles)) if throttles else None,
        other_processes=max(_known(states, "other_processes"), default=None),
    )


def less(both: Loop, restoring: Loop) -> Loop | None:
    """A loop that restores and runs, less the restoring. None if the rest is lost in the noise."""
    joules = both["joules_per_unit"] - restoring["joules_per_unit"]
    uncertainty = math.hypot(both["uncertainty_j"], restoring["uncertainty_j"])
    if joules <= uncertainty:
        return None
    return {**both, "joules_per_unit": joules, "uncertainty_j": uncertainty}


def _runs_by(moment_s: float, progress: Progress) -> float:
    after = min(max(bisect_left(progress, (moment_s,)), 1), len(progress) - 1)
    (early_s, few), (late_s, many) = progress[after - 1], progress[after]
    return few + (many - few) * (moment_s - early_s) / (late_s - early_s)


def _spread(window: Window, progress: Progress) -> float:
    """The relative standard error of the energy a run, from the thirds of the window."""
    states = window["states"]
    parts = min(PARTS, len(states))
    part_s = (window["end_s"] - window["start_s"]) / parts
    costs = []
    for part in range(parts):
        start_s = window["start_s"] + part * part_s
        own = states[part * len(states) // parts : (part + 1) * len(states) // parts]
        runs = _runs_by(start_s + part_s, progress) - _runs_by(start_s, progress)
        costs.append((_mean(own, "power_w") or 1) / runs)
    return statistics.stdev(costs) / statistics.fmean(costs) / math.sqrt(parts)


def _known(states: list[dict[str, Any]], key: str) -> list[Any]:
    return [state[key] for state in states if state[key] is not None]


def _mean(states: list[dict[str, Any]], key: str) -> float | None:
    return statistics.fmean(values) if (values := _known(states, key)) else None
