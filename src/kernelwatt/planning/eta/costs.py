"""A model of a job's wall time.

`Costs` are read from a measured record, scaled to another problem size, and added up according to
the job's protocol.
"""

import math
from typing import NamedTuple

from kernelwatt.measure import sampling
from kernelwatt.measure.power import settings as energy
from kernelwatt.records.kinds import ENERGY, PROFILE
from kernelwatt.records.schema import Protocol, Record

# These constants were fitted to the shipped bundles.
PROCESS_S = 0.45
"""The time to start Python and to check a small answer."""
MAX_PROCESS_S = 0.6
"""The most that starting a process is assumed to take.

The rest of a job's untimed part is attributed to the check, which grows with the answer.
"""
CHECK_S_PER_BYTE = {"cpu": 3e-9, "gpu": 1e-9}
MIN_SCALABLE_BYTES = 10**7
"""The check of a smaller answer is too quick to extrapolate from."""
LATENCY_S, PASS_LATENCY_S = 2e-5, 2e-3
"""The part of a run, and of a pass, that does not grow with the work."""
BETWEEN_SAMPLES_S = 2e-4
METER_S = 0.2
"""The time spent waiting for a step of the energy counter at both ends of a window."""
PROFILER_S, NCU_LAUNCH_S, NCU_REPLAYS = 4.0, 0.45, 10
"""Any profiler's own time, ncu's time for each launch, and how often ncu replays a kernel."""
DEFAULT_START_S = 1.0
DEFAULT_S_PER_UNIT = {"cpu": 1e-8, "gpu": 1e-10}


class Costs(NamedTuple):
    """The parts that make up a job's wall time."""

    start_s: float
    """The time to import and compile."""
    run_s: float
    pass_s: float
    rest_s: float
    """The time that no timing covers: starting the process, making inputs and checking answers."""
    samples: int
    """How many samples the adaptive protocol takes if its budget allows."""
    seed_s: float = 0
    """The part of a pass that seeds the generators. It stops growing once the GPU is full."""


def from_record(record: Record) -> Costs:
    """Return the costs of a measured record that has a `timing`."""
    timing = record["timing"]
    start_s = sum(timing["phases_s"].get(phase, 0) for phase in ("import", "compile"))
    samples = len(timing["samples_s"])
    if timing["stopped"] != "converged":
        is_noisy = timing["stopped"] != "count" and samples > sampling.MIN_SAMPLES
        samples = sampling.MAX_SAMPLES if is_noisy else 2 * sampling.MIN_SAMPLES
    seed_s = timing["phases_s"].get("seed", 0)
    timed = Costs(start_s, timing["kernel_s"], timing["total_s"], 0, samples, seed_s)
    if "wall_s" in record:
        rest_s = record["wall_s"] - wall_s(record, timed)
        # A fork server may have done the imports, which then took none of the cell's wall time.
        return timed._replace(start_s=max(start_s + min(rest_s, 0), 0), rest_s=max(rest_s, 0))
    return timed._replace(rest_s=_default_rest_s(record))


def guess(record: Record) -> Costs:
    """Guess the costs of a job when no similar record exists.

    People choose sizes that finish, so a run is assumed to take at most a second.
    """
    run_s = min(LATENCY_S + record["work"] * DEFAULT_S_PER_UNIT[record["device_kind"]], 1)
    start_s = 0 if _is_program(record) else DEFAULT_START_S
    return Costs(start_s, run_s, run_s, _default_rest_s(record), sampling.MAX_SAMPLES)


def scaled(known: Costs, factor: float, known_bytes: int, record: Record) -> Costs:
    """Scale known costs to `record`, whose run takes `factor` times the work.

    `known_bytes` is the size of the answer in the record that the known costs came from.
    """
    new_bytes, check_s = record["output_bytes"], max(known.rest_s - MAX_PROCESS_S, 0)
    if known_bytes >= MIN_SCALABLE_BYTES or new_bytes < known_bytes:
        added_s = check_s * (new_bytes / known_bytes - 1)
    else:
        added_s = (new_bytes - known_bytes) * CHECK_S_PER_BYTE[record["device_kind"]]
    fixed_s = PASS_LATENCY_S + (known.seed_s if factor > 1 else 0)
    return known._replace(
        run_s=known.run_s + max(known.run_s - LATENCY_S, 0) * (factor - 1),
        pass_s=known.pass_s + max(known.pass_s - fixed_s, 0) * (factor - 1),
        rest_s=known.rest_s + added_s,
    )


def wall_s(record: Record, costs: Costs) -> float:
    """Return the wall time of the record's job. The record need not have been measured yet."""
    protocol = record["protocol"]
    if _is_program(record):  # each sample is a whole process, and there are no passes
        costs = costs._replace(run_s=costs.pass_s)
    checked_s = costs.start_s + costs.rest_s + costs.pass_s
    if ENERGY.matches(record):
        has_one_loop = protocol["name"] == "polling" or _is_program(record)
        loops = [costs.pass_s] if has_one_loop else [costs.pass_s, costs.run_s]
        return checked_s + energy.IDLE_S + sum(_loop_s(protocol, each_s) for each_s in loops)
    if PROFILE.matches(record):
        replays = NCU_REPLAYS if protocol["name"] == "ncu" else 0
        return checked_s + PROFILER_S + costs.pass_s + (1 + replays) * costs.run_s
    if _is_program(record):
        return checked_s + _sampling_s(protocol, costs)
    passes_s = _passes_s(costs.pass_s, protocol["budget_s"])
    if record["device_kind"] == "gpu":  # the passes are repeated with warm memory pools
        passes_s += costs.pass_s + _passes_s(costs.pass_s, protocol["budget_s"] / 4)
    return checked_s + _sampling_s(protocol, costs) + passes_s


def extra_s(record: Record) -> float:
    """Return the time of a measured energy or profile job that `wall_s` cannot predict.

    That is the energy loop that restores the input, or ncu's time for each kernel launch.
    """
    if ENERGY.result in record:
        return _loop_s(record["protocol"], LATENCY_S) if "restore" in record["energy"] else 0
    launches = sum(kernel["calls"] for kernel in record["profile"]["kernels"])
    return NCU_LAUNCH_S * launches if record["protocol"]["name"] == "ncu" else 0


def _is_program(record: Record) -> bool:
    return "program" in record.get("provenance", {})


def _default_rest_s(record: Record) -> float:
    return PROCESS_S + record["output_bytes"] * CHECK_S_PER_BYTE[record["device_kind"]]


def _sampling_s(protocol: Protocol, costs: Costs) -> float:
    if protocol["name"] == "batch":
        return (sampling.BATCH_WARM_UPS + sampling.BATCH_RUNS) * costs.run_s
    each_s, budget_s = costs.run_s + BETWEEN_SAMPLES_S, protocol["budget_s"]
    warm_up_s = max(sampling.WARM_UP_S, each_s)
    if protocol["name"] == "fixed":
        return warm_up_s + sampling.FIXED_SAMPLES * each_s
    if costs.run_s >= max(budget_s, sampling.WARM_UP_S):  # the first run was warm-up enough
        warm_up_s = 0
    return warm_up_s + each_s * min(costs.samples, _runs(each_s, budget_s))


def _passes_s(pass_s: float, budget_s: float) -> float:
    return pass_s * min(sampling.MAX_PASSES, _runs(pass_s, budget_s))


def _loop_s(protocol: Protocol, each_s: float) -> float:
    settle_s = 0 if protocol["name"] == "polling" else energy.SETTLE_S + METER_S
    return settle_s + each_s * (1.5 + _runs(each_s, protocol["budget_s"]))


def _runs(each_s: float, length_s: float) -> int:
    return max(math.ceil(length_s / each_s), 1)
