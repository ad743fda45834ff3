"""Compute the joules per unit of work from a measurement window and the runs inside it."""

import math
import statistics
from bisect import bisect_left
from itertools import pairwise
from typing import Any, NotRequired, TypedDict, cast

from kernelwatt.measure.power.settings import AVERAGING_S, SENSOR_PERIOD_S
from kernelwatt.records.energy import Consumption, Host, Loop

PARTS = 3
"""The window is divided into this many parts to estimate how much the energy per run varies."""
COVERAGE_FACTOR = 2
"""The coverage factor: a reported uncertainty is this many standard uncertainties."""
PAUSE_POWER_ERROR = 0.25
"""The largest relative difference that is expected between a pause's power and the idle power."""

Progress = list[tuple[float, int]]
"""Pairs of a time, in seconds, and the number of runs that had finished by then.

Two pairs with the same number of runs enclose a pause.
"""


class Window(TypedDict):
    """The energy that a GPU or the host used between two times."""

    start_s: float
    end_s: float
    error_s: float
    """The largest possible error in the window's length."""
    joules: float
    states: list[dict[str, Any]]
    """The GPU's power, utilisation, clocks and other conditions, sampled at even intervals."""
    readings_w: NotRequired[list[float]]
    """The power sensor's readings at even intervals, if the joules are from the energy counter."""
    gpus: NotRequired[int]
    host: NotRequired[Host]
    host_window: NotRequired["Window"]
    """For a GPU's window, the host's energy between the same times."""
    host_reason: NotRequired[str]
    """Why a GPU's window has no `host_window`."""


def summarise_loop(
    window: Window,
    progress: Progress,
    work: int,
    idle_power_w: float,
    unpaused_run_s: float = 0,
    parts: int = PARTS,
) -> Loop:
    """Return the energy, power and GPU conditions of a loop whose runs each do `work` units.

    Pauses are left out: their energy is taken to be the idle power times their length. They count
    only as far as they make the loop slower than `unpaused_run_s` a run, because a wait can move
    from a run into the pause before it. An allocation that follows a large free is an example.

    The uncertainty combines the error in the window's length, a run that lies only partly inside
    the window, the variation between the `parts` of the window, and the energy of the pauses.
    """
    window_s, states = window["end_s"] - window["start_s"], window["states"]
    runs = _runs_by(window["end_s"], progress) - _runs_by(window["start_s"], progress)
    paused_s = min(_paused_s(window, progress), max(window_s - runs * unpaused_run_s, 0.0))
    pause_j, working_s = paused_s * idle_power_w, window_s - paused_s
    joules = window["joules"] - pause_j
    power_w = joules / working_s
    # A run need not draw power evenly, so a partial run may cost more or less than its share.
    partial_run_s = abs(runs - max(round(runs), 1)) * window_s / runs
    relative_error = math.hypot(
        window["error_s"] / math.sqrt(3) / window_s,
        partial_run_s / math.sqrt(3) * (power_w - idle_power_w) / joules,
        _spread(window, progress, parts) if parts > 1 else _sensor_error_j(window) / joules,
        PAUSE_POWER_ERROR / math.sqrt(3) * pause_j / joules,
    )
    joules_per_unit = joules / runs / work
    throttles = _known(states, "throttle_reasons")
    utilisation = _mean(states, "utilisation")
    loop = Loop(
        joules_per_unit=joules_per_unit,
        uncertainty_j=COVERAGE_FACTOR * relative_error * joules_per_unit,
        power_w=power_w,
        utilisation=utilisation and min(utilisation * window_s / working_s, 1),
        window_s=window_s,
        runs=runs,
        sm_clock_mhz=_mean(states, "sm_clock_mhz"),
        memory_clock_mhz=_mean(states, "memory_clock_mhz"),
        temperature_c=max(_known(states, "temperature_c"), default=None),
        throttle_reasons=sorted(set().union(*throttles)) if throttles else None,
        other_processes=max(_known(states, "other_processes"), default=None),
        paused_s=paused_s,
    )
    if len(readings_w := window.get("readings_w", [])) > 1:
        sampled_j = statistics.fmean(readings_w) * window_s - pause_j
        loop["sampled_power_w"] = max(sampled_j, 0) / working_s
        loop["sampled_power_uncertainty_w"] = _sampling_uncertainty_w(readings_w, window_s)
    if host_window := window.get("host_window"):
        host_idle_w = window["host"]["idle_power_w"]
        host = summarise_loop(host_window, progress, work, host_idle_w, unpaused_run_s, parts)
        loop["host"] = Consumption(
            joules_per_unit=host["joules_per_unit"],
            uncertainty_j=host["uncertainty_j"],
            power_w=host["power_w"],
        )
    return loop


def sum_of_gpus(windows: list[Window]) -> Window:
    """Return the first GPU's window, with the energy and the power of all the GPUs.

    Each GPU's counter steps at its own times, so the windows differ by up to a step. The others'
    mean power is therefore taken to last as long as the first window.
    """
    first = windows[0]
    length_s = first["end_s"] - first["start_s"]
    power_w = sum(own["joules"] / (own["end_s"] - own["start_s"]) for own in windows)
    # The GPUs are sampled at the same intervals, but one may have an extra sample at the end.
    states = zip(*(own["states"] for own in windows), strict=False)
    readings_w = zip(*(own.get("readings_w", []) for own in windows), strict=False)
    return {
        **first,
        "gpus": len(windows),
        "joules": power_w * length_s,
        "error_s": max(own["error_s"] for own in windows),
        "states": [_state_of_all(list(own)) for own in states],
        "readings_w": [sum(own) for own in readings_w],
    }


def median_run_s(window: Window, progress: Progress) -> float:
    """Return the usual time of a run in a window without pauses. A stall does not affect it."""
    return statistics.median(
        (late_s - early_s) / (late_runs - early_runs)
        for (early_s, early_runs), (late_s, late_runs) in pairwise(progress)
        if late_s > window["start_s"]
    )


def less_biased(locked: Loop, paused: Loop) -> Loop:
    """Choose between a loop that was locked to the sensor and its repetition with pauses.

    At its power cap, a GPU spends on higher clocks what it saves in the pauses, which adds up to
    their share of the window to a run's energy. If that can explain the difference between the two
    loops, the lock did little harm, and the first is the better one.
    """
    difference = abs(paused["joules_per_unit"] / locked["joules_per_unit"] - 1)
    is_capped = "power cap" in (paused["throttle_reasons"] or [])
    is_explained = difference <= 1.5 * paused["paused_s"] / paused["window_s"]
    return locked if is_capped and is_explained else paused


def subtract_restore(restore_and_run: Loop, restore_only: Loop) -> Loop | None:
    """Subtract the energy of restoring the input from that of a loop that restores and runs.

    Return None if the difference is no larger than its uncertainty.
    """
    if not (difference := _difference(restore_and_run, restore_only)):
        return None
    kernel = cast(Loop, {**restore_and_run, **difference})
    both, alone = kernel.pop("host", None), restore_only.get("host")
    if both and alone and (host := _difference(both, alone)):
        kernel["host"] = host
    return kernel


def _difference(whole: Consumption, part: Consumption) -> Consumption | None:
    joules = whole["joules_per_unit"] - part["joules_per_unit"]
    uncertainty = math.hypot(whole["uncertainty_j"], part["uncertainty_j"])
    if joules <= uncertainty:
        return None
    return Consumption(joules_per_unit=joules, uncertainty_j=uncertainty, power_w=whole["power_w"])


def _state_of_all(states: list[dict[str, Any]]) -> dict[str, Any]:
    """Combine the simultaneous states of several GPUs."""
    powers_w, throttles = _known(states, "power_w"), _known(states, "throttle_reasons")
    means = ("utilisation", "sm_clock_mhz", "memory_clock_mhz")
    maxima = ("temperature_c", "other_processes")
    return {
        "power_w": sum(powers_w) if len(powers_w) == len(states) else None,
        "throttle_reasons": sorted(set().union(*throttles)) if throttles else None,
        **{key: _mean(states, key) for key in means},
        **{key: max(_known(states, key), default=None) for key in maxima},
    }


def _runs_by(moment_s: float, progress: Progress) -> float:
    """Return the number of runs finished at a given time, by linear interpolation."""
    after = min(max(bisect_left(progress, (moment_s,)), 1), len(progress) - 1)
    (early_s, early_runs), (late_s, late_runs) = progress[after - 1], progress[after]
    return early_runs + (late_runs - early_runs) * (moment_s - early_s) / (late_s - early_s)


def _paused_s(window: Window, progress: Progress) -> float:
    """Return how much of the window lies in pauses."""
    return math.fsum(
        max(min(late_s, window["end_s"]) - max(early_s, window["start_s"]), 0)
        for (early_s, early_runs), (late_s, late_runs) in pairwise(progress)
        if early_runs == late_runs
    )


def _sampling_uncertainty_w(readings_w: list[float], window_s: float) -> float:
    """Return how far the mean of a correct sensor's readings may be from the window's mean power.

    Readings of the present power have a sampling error. Readings that are averages lag by half the
    averaging time, so they cover the time before the window in place of its end.
    """
    sampling_w = COVERAGE_FACTOR * statistics.stdev(readings_w) / math.sqrt(len(readings_w))
    lag_w = (max(readings_w) - min(readings_w)) * AVERAGING_S / 2 / window_s
    return max(sampling_w, lag_w)


def _spread(window: Window, progress: Progress, parts: int) -> float:
    """Return the relative standard error of the energy per run over the parts of the window."""
    states = window["states"]
    parts = min(parts, len(states))
    part_s = (window["end_s"] - window["start_s"]) / parts
    costs = []
    for part in range(parts):
        start_s = window["start_s"] + part * part_s
        part_states = states[part * len(states) // parts : (part + 1) * len(states) // parts]
        runs = _runs_by(start_s + part_s, progress) - _runs_by(start_s, progress)
        costs.append((_mean(part_states, "power_w") or 1) / runs)
    return statistics.stdev(costs) / statistics.fmean(costs) / math.sqrt(parts)


def _sensor_error_j(window: Window) -> float:
    """Return the standard error of a single run's energy, whose power rises and falls once.

    The sensor places each of those two changes only to within one of its periods.
    """
    powers_w = _known(window["states"], "power_w") or [0]
    return float(max(powers_w) - min(powers_w)) * SENSOR_PERIOD_S / math.sqrt(6)


def _known(states: list[dict[str, Any]], key: str) -> list[Any]:
    return [state[key] for state in states if state.get(key) is not None]


def _mean(states: list[dict[str, Any]], key: str) -> float | None:
    return statistics.fmean(values) if (values := _known(states, key)) else None
