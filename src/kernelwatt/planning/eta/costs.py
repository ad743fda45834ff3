"""Where a job's time goes: read from one record, scaled to another, and added up by protocol."""

import math
from typing import NamedTuple

from kernelwatt.measure import sampling
from kernelwatt.measure.power import settings as energy
from kernelwatt.records.schema import Protocol, Record

# Fitted to the shipped bundles.
PROCESS_S = 0.45
"""To start Python, and to check a small answer."""
MOST_PROCESS_S = 1.2
CHECK_S_A_BYTE = {"cpu": 3e-9, "gpu": 1e-9}
TELLING_BYTES = 10**7
"""The check of a smaller answer is lost in the noise."""
LATENCY_S, PASS_LATENCY_S = 2e-5, 2e-3
"""So much of a run, and of a pass, does not grow with the work."""
BETWEEN_SAMPLES_S = 2e-4
METER_S = 0.2
"""For the steps of the energy counter, at a window's two ends."""
PROFILER_S, NCU_LAUNCH_S, NCU_REPLAYS = 4.0, 0.45, 10
PLAIN_START_S = 1.0
PLAIN_S_A_UNIT = {"cpu": 1e-8, "gpu": 1e-10}


class Costs(NamedTuple):
    start_s: float
    """Imports and compiling."""
    run_s: float
    pass_s: float
    rest_s: float
    """What no timing holds: the process itself, its inputs and its checks."""
    samples: int
    """How many the adaptive protocol takes, if its budget allows."""


def of(record: Record) -> Costs:
    """Of a record with a timing."""
    timing = record["timing"]
    start_s = sum(timing["phases_s"].get(phase, 0) for phase in ("import", "compile"))
    samples = len(timing["samples_s"])
    if timing["stopped"] != "converged":
        is_noisy = timing["stopped"] != "count" and samples > sampling.FEWEST_SAMPLES
        samples = sampling.MOST_SAMPLES if is_noisy else 2 * sampling.FEWEST_SAMPLES
    timed = Costs(start_s, timing["kernel_s"], timing["total_s"], 0, samples)
    if "wall_s" in record:
        return timed._replace(rest_s=max(record["wall_s"] - seconds(record, timed), 0))
    return timed._replace(rest_s=_plain_rest_s(record))


def plain(record: Record) -> Costs:
    """For want of any record. People choose sizes that end, so a run takes a second at most."""
    run_s = min(LATENCY_S + record["work"] * PLAIN_S_A_UNIT[record["device_kind"]], 1)
    return Costs(PLAIN_START_S, run_s, run_s, _plain_rest_s(record), sampling.MOST_SAMPLES)


def scaled(known: Costs, factor: float, known_bytes: int, record: Record) -> Costs:
    """For `record`, whose run has `factor` times as much to do."""
    new_bytes, check_s = record["output_bytes"], max(known.rest_s - MOST_PROCESS_S, 0)
    if known_bytes >= TELLING_BYTES or new_bytes < known_bytes:
        added_s = check_s * (new_bytes / known_bytes - 1)
    else:
        added_s = (new_bytes - known_bytes) * CHECK_S_A_BYTE[record["device_kind"]]
    return Costs(
        known.start_s,
        known.run_s + max(known.run_s - LATENCY_S, 0) * (factor - 1),
        known.pass_s + max(known.pass_s - PASS_LATENCY_S, 0) * (factor - 1),
        known.rest_s + added_s,
        known.samples,
    )


def seconds(record: Record, costs: Costs) -> float:
    """The wall time of the record's process, which may be blank."""
    protocol = record["protocol"]
    checked_s = costs.start_s + costs.rest_s + costs.pass_s
    if record["kind"] == "energy":
        loops = [costs.pass_s] + [costs.run_s] * (protocol["name"] != "polling")
        return checked_s + energy.IDLE_S + sum(_loop_s(protocol, each_s) for each_s in loops)
    if record["kind"] == "profile":
        replays = NCU_REPLAYS * (protocol["name"] == "ncu")
        return checked_s + PROFILER_S + costs.pass_s + (1 + replays) * costs.run_s
    passes_s = _passes_s(costs.pass_s, protocol["budget_s"])
    if record["device_kind"] == "gpu":  # once more, with warm pools
        passes_s += costs.pass_s + _passes_s(costs.pass_s, protocol["budget_s"] / 4)
    return checked_s + _sampling_s(protocol, costs) + passes_s


def unforeseen_s(record: Record) -> float:
    """What a finished energy or profile shows that `seconds` cannot know from a timing."""
    if "energy" in record:
        return _loop_s(record["protocol"], LATENCY_S) * ("restore" in record["energy"])
    launches = sum(kernel["calls"] for kernel in record["profile"]["kernels"])
    return NCU_LAUNCH_S * launches * (record["protocol"]["name"] == "ncu")


def _plain_rest_s(record: Record) -> float:
    return PROCESS_S + record["output_bytes"] * CHECK_S_A_BYTE[record["device_kind"]]


def _sampling_s(protocol: Protocol, costs: Costs) -> float:
    if protocol["name"] == "batch":
        return (sampling.BATCH_WARM_UPS + sampling.BATCH_RUNS) * costs.run_s
    each_s, budget_s = costs.run_s + BETWEEN_SAMPLES_S, protocol["budget_s"]
    warm_up_s = max(sampling.WARM_UP_S, each_s)
    if protocol["name"] == "fixed":
        return warm_up_s + sampling.FIXED_SAMPLES * each_s
    is_warm = costs.run_s >= max(budget_s, sampling.WARM_UP_S)
    return warm_up_s * (not is_warm) + each_s * min(costs.samples, _runs(each_s, budget_s))


def _passes_s(pass_s: float, budget_s: float) -> float:
    return pass_s * min(sampling.MOST_PASSES, _runs(pass_s, budget_s))


def _loop_s(protocol: Protocol, each_s: float) -> float:
    settle_s = 0 if protocol["name"] == "polling" else energy.SETTLE_S + METER_S
    return settle_s + each_s * (1.5 + _runs(each_s, protocol["budget_s"]))


def _runs(each_s: float, length_s: float) -> int:
    return max(math.ceil(length_s / each_s), 1)
