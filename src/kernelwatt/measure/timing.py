"""Time one cell: check its answer, sample its run, check again, and then time whole passes."""

import gc
import os
import resource
import statistics
import sys
from collections.abc import Callable
from pathlib import Path
from time import perf_counter
from typing import Any, cast

import numpy as np

from kernelwatt.api.backend import Backend
from kernelwatt.api.problem import Problem
from kernelwatt.api.runtime import Grid
from kernelwatt.api.self_timed import SelfTimed
from kernelwatt.measure import sampling
from kernelwatt.measure.audit import answers, unseen
from kernelwatt.measure.audit.cell import TimedCell, times_of
from kernelwatt.measure.audit.spot_checks import SpotChecks, WrongSample
from kernelwatt.measure.job import Job
from kernelwatt.measure.measurement import Placement
from kernelwatt.measure.outcomes import outcome_from_verdict, skip_if_too_large, wrong_after
from kernelwatt.measure.own_timer import OwnTimer
from kernelwatt.measure.passes import Pass, UnsynchronisedPass
from kernelwatt.records.schema import Needs, Outcome, Protocol, Timing, Usage
from kernelwatt.runtimes.base import TimedRuntime
from kernelwatt.runtimes.cuda.ptx import f64_instructions


def skip_reason(placement: Placement) -> str:
    """Return "", because any cell that can run can be timed."""
    return ""


def run(
    job: Job, backend: type[Backend[Any]], problem: Problem, device: TimedRuntime, import_s: float
) -> Outcome:
    """Time the job's cell, without an audit. That suits a ceiling, which is never ranked."""
    return measure(backend, problem, device, job["record"]["protocol"], import_s)


def solve(
    backend: type[Backend[Any]], problem: Problem, device: TimedRuntime, save: str = ""
) -> Outcome:
    """Run the backend once and check its answer, without timing it.

    If `save` is a path, the array of a right answer is written there.
    """
    if skip := skip_if_too_large(backend, problem, device):
        return skip
    once = Pass(backend, problem, device)
    once.run_poisoned()
    result = once.download()
    verdict = once.judge(result)
    if save and not verdict.faults:
        array = problem._array_to_save(problem.typed_result(result, device))
        with Path(save).open("wb") as file:
            np.save(file, array)
            file.flush()
            os.fsync(file.fileno())
    del result  # it may be a view of the backend's memory
    once.free()
    return outcome_from_verdict(verdict)


def measure(
    backend: type[Backend[Any]],
    problem: Problem,
    device: TimedRuntime,
    protocol: Protocol,
    import_s: float,
    to_audit: Callable[[TimedCell], None] = lambda cell: None,
    compile_s: float | None = None,
) -> Outcome:
    """Check and time a backend. `import_s`, the time to import it, is recorded as a phase.

    If all answers were right, `to_audit` is given what `audit.probes.audited` needs. A caller
    that has already compiled the backend and made its inputs passes the time as `compile_s`.
    """
    start_s = perf_counter() - import_s
    if skip := skip_if_too_large(backend, problem, device):
        return skip
    inputs_s = 0.0
    if compile_s is None:
        compile_s, inputs_s = _compile_and_make_inputs(backend, problem, device)

    sampled = Pass(backend, problem, device)
    sampled.run_poisoned()
    inputs = unseen.inputs_read(problem)
    verdict, first_run = answers.check(sampled, device)
    if verdict.faults:
        return outcome_from_verdict(verdict)
    own_timer = None
    if isinstance(sampled.backend, SelfTimed):
        own_timer = OwnTimer(sampled.backend, device)
        if reason := own_timer.skip_reason(protocol["name"]):
            return {"status": "skipped", "reason": reason}
    first_times = times_of(sampled)
    if not device.shares_process:
        gc.freeze()  # or a full garbage collection of the libraries' objects would slow some sample
    device.choose_clock(sampled.backend.run, sampled.prepare_sample)
    before = device.conditions()
    spot_checks = SpotChecks(sampled, device, first_run, start_s)
    try:
        sample = sampling.PROTOCOLS[protocol["name"]]
        samples = sample(_subject(sampled, own_timer or device, spot_checks), protocol["budget_s"])
    except WrongSample as wrong:
        return _wrong_sample(wrong.faults, device)
    after, mpi = device.conditions(), device.mpi_summary(len(samples.seconds))
    last_verdict, last_run = answers.check(sampled, device)
    if last_verdict.faults:
        return _wrong_sample(last_verdict.faults, device)
    # A plugin may use the name `grid` for something else, such as its mesh.
    grid = sampled.backend.grid if isinstance(sampled.backend.grid, Grid) else None
    cpu_threads = int(sampled.backend.cpu_threads)
    sampled.free()

    passes_s = protocol["budget_s"] / (4 if device.shares_process else 1)  # there, a user waits
    cold, peak_bytes = _passes(backend, problem, device, passes_s, empty_pools=True)
    timing = _timing(samples, cold, {"import": import_s, "compile": compile_s})
    warm = []
    if device.has_own_memory:
        warm = _add_gpu_times(timing, backend, problem, device, protocol["budget_s"] / 4)
    if own_timer:
        timing["clock"] = "program"
    shows_peak = device.has_own_memory and device.sees_free_memory and not device.hides_memory
    if device.shares_process and not peak_bytes:
        shows_peak = False  # its arrays fitted in a block of the driver's that was already in use
    usage = Usage(
        blocks=grid.blocks if grid else None,
        threads_per_block=grid.threads if grid else None,
        cpu_threads=max(cpu_threads, device.cpu_threads),
        peak_device_bytes=peak_bytes if shows_peak and not backend.frees_while_running else None,
        peak_host_bytes=None if device.shares_process else _peak_host_bytes(),
    )
    unused = backend(problem, device)
    if (count := f64_instructions(unused)) is not None:
        usage["f64_instructions"] = count
    outcome: Outcome = {
        **outcome_from_verdict(verdict),
        "timing": timing,
        "usage": usage,
        "needs": _needs(unused),
        "conditions": [before, after],
    }
    if verdict.picture:
        outcome["picture"] = verdict.picture
    if verdict.curves:
        outcome["curves"] = verdict.curves
    if mpi:
        outcome["mpi"] = mpi
    last_run.changed_during_check |= first_run.changed_during_check
    cell = TimedCell(
        backend=backend,
        problem=problem,
        device=device,
        inputs=inputs,
        inputs_s=inputs_s,
        kernel_s=max(timing["kernel_s"], 0),
        first=first_times,
        passes=list(map(times_of, cold)),
        warm_run_s=min(one.phases_s["run"] for one in (*cold, *warm)),
        last=last_run,
        spot_checks_s=spot_checks.spent_s,
        elapsed_s=perf_counter() - start_s,
    )
    to_audit(cell)
    if timing["kernel_s"] <= 0:
        return {"status": "failed", "reason": "a run is too short for the timer: take a larger n"}
    return outcome


def _wrong_sample(faults: list[str], device: TimedRuntime) -> Outcome:
    outcome = wrong_after("the last sample", faults)
    advice = "do all the work in every run, and keep no result"
    advice += "" if device.shares_process else ", as the outputs are poisoned"
    return {**outcome, "reason": f"{outcome['reason']}. Its first answer was right: {advice}"}


def _compile_and_make_inputs(
    backend: type[Backend[Any]], problem: Problem, device: TimedRuntime
) -> tuple[float, float]:
    """Run a pass that compiles the code, then make the inputs that it read. Return both times."""
    compiled_for = problem if device.compiles_for_each_size else problem.miniature()
    small = Pass(backend, compiled_for, device)
    small.run_through()
    small.free()
    start_s = perf_counter()
    unseen.make_inputs(problem, unseen.inputs_read(compiled_for))
    return small.total_s, perf_counter() - start_s


def _timing(samples: sampling.Samples, cold: list[Pass], start_up_s: dict[str, float]) -> Timing:
    return Timing(
        kernel_s=statistics.median(samples.seconds),
        interval_s=sampling.median_interval(samples.seconds),
        samples_s=samples.seconds,
        stopped=samples.stopped,
        timer_overhead_s=samples.overhead_s,
        enqueue_s=None,
        total_s=statistics.median(one.total_s for one in cold),
        total_samples_s=[one.total_s for one in cold],
        warm_total_s=None,
        phases_s=start_up_s | _median_phases(cold),
    )


def _add_gpu_times(
    timing: Timing,
    backend: type[Backend[Any]],
    problem: Problem,
    device: TimedRuntime,
    budget_s: float,
) -> list[Pass]:
    """Time and return passes with warm pools. If the problem asks, time unsynchronised ones too."""
    _passes(backend, problem, device, 0, empty_pools=False)  # fills the pools
    warm, _ = _passes(backend, problem, device, budget_s, empty_pools=False)
    timing["warm_total_s"] = statistics.median(one.total_s for one in warm)
    # Take the enqueue time from the passes. In a sample, a run that synchronises would also wait
    # for the spin kernel that keeps the GPU busy before the timer starts.
    timing["enqueue_s"] = statistics.median(one.enqueue_s for one in warm)
    if device.by_host_clock:
        timing["clock"] = "host"
    if problem.also_unsynchronised:
        device.empty_pools()
        naive, _ = _passes(backend, problem, device, budget_s, True, UnsynchronisedPass)
        timing["unsynchronised_s"] = _median_phases(naive)
    return warm


def _subject(checked: Pass, clock: sampling.Clock, spot_checks: SpotChecks) -> sampling.Subject:
    backend = checked.backend
    restore = backend.restore if backend.must_restore else None
    first_run_s = checked.phases_s["run"]
    return sampling.Subject(clock, backend.run, spot_checks.prepare_sample, first_run_s, restore)


def _median_phases(passes: list[Pass]) -> dict[str, float]:
    return {
        name: statistics.median(p.phases_s[name] for p in passes) for name in passes[0].phases_s
    }


def _needs(backend: Backend[Any]) -> Needs:
    return cast(Needs, {**backend.demand()._asdict(), "data_bytes": int(backend.footprint())})


def _passes(
    backend: type[Backend[Any]],
    problem: Problem,
    device: TimedRuntime,
    budget_s: float,
    empty_pools: bool,
    pass_class: type[Pass] = Pass,
) -> tuple[list[Pass], int]:
    """Run one to five passes. Return them, and the most device memory that one of them took."""
    passes: list[Pass] = []
    peak_bytes = 0
    deadline = perf_counter() + budget_s
    while not passes or (len(passes) < sampling.MAX_PASSES and perf_counter() < deadline):
        available = device.available_bytes()
        passes.append(pass_class(backend, problem, device))
        passes[-1].run_through()
        if pass_class is Pass:  # asking for the free memory could synchronise
            # Memory pools keep what a run has freed, so the memory in use now is the peak.
            peak_bytes = max(peak_bytes, available - device.available_bytes())
        passes[-1].free(empty_pools)
    return passes, peak_bytes


def _peak_host_bytes() -> int:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak if sys.platform == "darwin" else peak * 1024
