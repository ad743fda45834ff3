"""Compute the joules per unit of work from a measurement window and the runs inside it."""

import math
import statistics
from bisect import bisect_left
from typing import Any, TypedDict

from kernelwatt.records.energy import Loop

PARTS = 3
"""The window is divided into this many parts to estimate how much the energy per run varies."""
COVERAGE_FACTOR = 2
"""The coverage factor: a reported uncertainty is this many standard uncertainties."""

Progress = list[tuple[float, int]]
"""Pairs of a time, in seconds, and the number of runs that had finished by then."""


class Window(TypedDict):
    """The energy that the GPU used between two times."""

    start_s: float
    end_s: float
    error_s: float
    """The largest possible error in the window's length."""
    joules: float
    states: list[dict[str, Any]]
    """The GPU's power, utilisation, clocks and other conditions, sampled at even intervals."""


def summarise_loop(window: Window, progress: Progress, work: int, idle_power_w: float) -> Loop:
    """Return the energy, power and GPU conditions of a loop whose runs each do `work` units.

    The uncertainty combines the error in the window's length, a run that lies only partly inside
    the window, and the variation between the parts of the window.
    """
    window_s, states = window["end_s"] - window["start_s"], window["states"]
    runs = _runs_by(window["end_s"], progress) - _runs_by(window["start_s"], progress)
    power_w = window["joules"] / window_s
    # A run need not draw power evenly, so a partial run may cost more or less than its share.
    partial_run_s = abs(runs - max(round(runs), 1)) * window_s / runs
    relative_error = math.hypot(
        window["error_s"] / math.sqrt(3) / window_s,
        partial_run_s / math.sqrt(3) * (power_w - idle_power_w) / window["joules"],
        _spread(window, progress),
    )
    joules_per_unit = window["joules"] / runs / work
    throttles = _known(states, "throttle_reasons")
    return Loop(
        joules_per_unit=joules_per_unit,
        uncertainty_j=COVERAGE_FACTOR * relative_error * joules_per_unit,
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


def subtract_restore(restore_and_run: Loop, restore_only: Loop) -> Loop | None:
    """Subtract the energy of restoring the input from that of a loop that restores and runs.

    Return None if the difference is no larger than its uncertainty.
    """
    joules = restore_and_run["joules_per_unit"] - restore_only["joules_per_unit"]
    uncertainty = math.hypot(restore_and_run["uncertainty_j"], restore_only["uncertainty_j"])
    if joules <= uncertainty:
        return None
    return {**restore_and_run, "joules_per_unit": joules, "uncertainty_j": uncertainty}


def _runs_by(moment_s: float, progress: Progress) -> float:
    """Return the number of runs finished at a given time, by linear interpolation."""
    after = min(max(bisect_left(progress, (moment_s,)), 1), len(progress) - 1)
    (early_s, early_runs), (late_s, late_runs) = progress[after - 1], progress[after]
    return early_runs + (late_runs - early_runs) * (moment_s - early_s) / (late_s - early_s)


def _spread(window: Window, progress: Progress) -> float:
    """Return the relative standard error of the energy per run over the parts of the window."""
    states = window["states"]
    parts = min(PARTS, len(states))
    part_s = (window["end_s"] - window["start_s"]) / parts
    costs = []
    for part in range(parts):
        start_s = window["start_s"] + part * part_s
        part_states = states[part * len(states) // parts : (part + 1) * len(states) // parts]
        runs = _runs_by(start_s + part_s, progress) - _runs_by(start_s, progress)
        costs.append((_mean(part_states, "power_w") or 1) / runs)
    return statistics.stdev(costs) / statistics.fmean(costs) / math.sqrt(parts)


def _known(states: list[dict[str, Any]], key: str) -> list[Any]:
    return [state[key] for state in states if state[key] is not None]


def _mean(states: list[dict[str, Any]], key: str) -> float | None:
    return statistics.fmean(values) if (values := _known(states, key)) else None
