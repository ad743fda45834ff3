"""Check a cell's answer, then measure the energy of repeated runs and of repeated passes."""

import gc
import math
import random
from collections.abc import Callable
from contextlib import closing
from functools import partial
from time import monotonic, sleep
from typing import Any, cast

from kernelwatt.api.backend import Backend
from kernelwatt.api.problem import Problem
from kernelwatt.api.self_timed import SelfTimed
from kernelwatt.measure.job import Job
from kernelwatt.measure.measurement import Placement
from kernelwatt.measure.outcomes import outcome_from_verdict, skip_if_too_large, wrong_after
from kernelwatt.measure.passes import Pass
from kernelwatt.measure.power import aliasing, loops, settings
from kernelwatt.measure.power.meter import Meter, NoMeter
from kernelwatt.records.energy import GPU, HOST, Energy, Loop
from kernelwatt.records.schema import Outcome, Protocol
from kernelwatt.runtimes import registry
from kernelwatt.runtimes.base import TimedRuntime
from kernelwatt.runtimes.device import Device
from kernelwatt.runtimes.host import rapl

SEVERAL_NODES = "no meter: only one node is read, and these ranks use several"


def skip_reason(placement: Placement) -> str:
    """Return why the cell's energy cannot be measured, or ""."""
    if placement.device.kind == "cpu" and placement.protocol == "polling":
        return "no meter: energy_polling reads the power of a GPU"
    return missing_meter(placement.device) or (
        SEVERAL_NODES if placement.uses_several_nodes else ""
    )


def missing_meter(device: Device) -> str:
    """Return why a device has no meter, as far as that is known before it is read, or ""."""
    if device.kind == "cpu":
        if device.pool:  # this machine's counters say nothing about those of the cluster's nodes
            unknown = "no meter: set `rapl: true` in the site file if the nodes' RAPL is readable"
            return "" if device.pool.rapl else unknown
        reason = rapl.skip_reason()
        return reason and f"no meter: {reason} (see kernelwatt doctor)"
    if not registry.platforms()[device.platform].monitor_module:
        return "no meter: a GPU's energy is read only from NVIDIA GPUs"
    if device.uuid.startswith("MIG-"):
        return "no meter: a MIG slice has none of its own; use a whole GPU"
    return ""


def meter_for(job: Job) -> Meter:
    """Start a meter for the job's host, and for its GPUs if it has any. The caller closes it."""
    if job["record"]["device_kind"] == "cpu":
        return Meter("", "")
    target = job["target"]
    monitor_module = registry.platforms()[target["device_platform"]].monitor_module
    return Meter(monitor_module, *dict.fromkeys(job["rank_gpus"] or [target["uuid"]]))


def run(
    job: Job, backend: type[Backend[Any]], problem: Problem, device: TimedRuntime, import_s: float
) -> Outcome:
    """Measure the energy of the job's cell."""
    with closing(meter_for(job)) as meter:
        return measure(backend, problem, device, job["record"]["protocol"], meter)


def measure(
    backend: type[Backend[Any]],
    problem: Problem,
    device: TimedRuntime,
    protocol: Protocol,
    meter: Meter,
) -> Outcome:
    """Check a backend, and measure its energy with this meter."""
    if skip := skip_if_too_large(backend, problem, device):
        return skip
    checked = Pass(backend, problem, device)
    verdict = checked.run_checked()
    if verdict.faults:
        return outcome_from_verdict(verdict)
    if (mpi := device.mpi_summary(1)) and mpi["hosts"] > 1:  # the user's launcher spread them
        return {"status": "skipped", "reason": SEVERAL_NODES}
    if not device.shares_process:
        gc.freeze()
    try:
        loop = _MeteredLoop(meter, protocol, problem.work, device.synchronize)
    except NoMeter as error:
        return {"status": "skipped", "reason": str(error)}

    loops: dict[str, Loop] = {}
    if protocol["name"] != "polling" and not isinstance(checked.backend, SelfTimed):
        loops = _kernel_loops(checked, loop)
        if faults := checked.check().faults:
            return wrong_after("the last run", faults)
    checked.free()

    def whole_pass() -> None:
        once = Pass(backend, problem, device)
        once.run_through()
        once.free()

    loops["total"] = loop.sustain(whole_pass, batch_s=settings.PASS_BATCH_S)
    return {**outcome_from_verdict(verdict), "energy": loop.energy(loops)}


def of_program(
    run_once: Callable[[], object], work: int, protocol: Protocol, meter: Meter, run_s: float
) -> Energy:
    """Measure the energy of a whole program, by running it again and again.

    Args:
        run_once: Runs the program to its end. Whatever else it does is metered too. An exception
            from it ends the measurement.
        work: The units of work that one run does.
        protocol: An energy record's protocol.
        meter: A meter that has not been used yet.
        run_s: How long an earlier call of `run_once` took.

    Raises:
        NoMeter: The energy cannot be read.
    """
    loop = _MeteredLoop(meter, protocol, work, lambda: None)
    # A program's power differs between its start-up and its work. The parts of the window can
    # therefore be compared only if each holds whole runs, which is not worth it for long runs.
    parts = loops.PARTS if run_s <= protocol["budget_s"] else 1
    return loop.energy({"total": loop.metered(run_once, run_s, settings.PASS_BATCH_S, parts)})


def _kernel_loops(checked: Pass, loop: "_MeteredLoop") -> dict[str, Loop]:
    """Measure the energy of `run` alone, subtracting that of any restoring of its input."""
    backend = checked.backend
    if not backend.must_restore:
        return {"kernel": loop.sustain(backend.run, checked.poison)}

    def restore_and_run() -> None:
        backend.restore()
        backend.run()

    restoring = loop.sustain(backend.restore)
    kernel = loops.subtract_restore(loop.sustain(restore_and_run, checked.poison), restoring)
    return {"restore": restoring} | ({"kernel": kernel} if kernel else {})


class _MeteredLoop:
    """Keeps the device busy with some work while the meter reads its energy.

    The constructor measures the idle power, or raises NoMeter.
    """

    def __init__(
        self, meter: Meter, protocol: Protocol, work: int, synchronize: Callable[[], None]
    ) -> None:
        self.meter, self.protocol, self.work, self.synchronize = meter, protocol, work, synchronize
        meter.ask("idle")
        self.source, self.idle_power_w = meter.answer()
        if protocol["name"] == "polling":
            self.source = "polled power"
        self.covers = GPU
        if self.source == "counter":
            meter.ask("counter_covers")
            self.covers = meter.answer()
        self._scope: dict[str, object] = {}
        """The fields of `Energy` by which the last window said what it includes."""

    def energy(self, measured: dict[str, Loop]) -> Energy:
        """Return a record's `energy` field that holds these loops."""
        if "host" not in self._scope:  # its counters may have failed after the first loop
            for loop in measured.values():
                loop.pop("host", None)
        fields = {"source": self.source, "covers": self.covers, "idle_power_w": self.idle_power_w}
        return cast(Energy, fields | self._scope | measured)

    def sustain(
        self,
        run: Callable[[], None],
        prepare: Callable[[], None] = lambda: None,
        batch_s: float = settings.RUN_BATCH_S,
    ) -> Loop:
        """Time one call of `run`, call `prepare`, and then measure a loop of `run`."""
        start_s = monotonic()
        self._batch(run, 1)
        run_s = monotonic() - start_s
        prepare()
        return self.metered(run, run_s, batch_s)

    def metered(
        self, run: Callable[[], object], run_s: float, batch_s: float, parts: int | None = None
    ) -> Loop:
        """Measure a loop of `run`. If it was locked to the sensor, measure it again with pauses.

        If `parts` is given, the window has that many parts, each a whole number of runs long.
        """
        length_s, multiple = self.protocol["budget_s"], parts or 1
        summary = partial(
            loops.summarise_loop,
            work=self.work,
            idle_power_w=self.idle_power_w,
            parts=parts or loops.PARTS,
        )
        if self.protocol["name"] == "polling":
            self.meter.ask("polled", length_s, self.protocol["interval_s"])
            return summary(*self._repeat(run, batch_s))
        # A window is a whole number of runs long, so it does not matter where in a run it opens.
        self.meter.ask("window", math.ceil(length_s / run_s / multiple) * multiple * run_s)
        window, progress = self._repeat(run, batch_s)
        unpaused = summary(window, progress)
        if self.covers == HOST:  # its counters see all of the time, so nothing can lock to them
            return unpaused

        run_s = loops.median_run_s(window, progress)
        runs = max(round(unpaused["window_s"] / run_s), 1)
        period_s = aliasing.unlocked_period_s(run_s, runs)
        if period_s == run_s:
            return unpaused
        sleep(run_s)  # or a wait at the start of each run would absorb the first pauses
        self.meter.ask("window", runs * period_s)
        window, progress = self._repeat(run, batch_s, period_s)
        paused = summary(window, progress, unpaused_run_s=unpaused["window_s"] / unpaused["runs"])
        return loops.less_biased(unpaused, paused)

    def _repeat(
        self, run: Callable[[], object], batch_s: float, period_s: float = 0
    ) -> tuple[loops.Window, loops.Progress]:
        """Repeat `run`, at most once in `period_s`, until the meter's window has closed.

        The batches vary in size, so that the gaps between them cannot lock to the sensor.
        """
        sizes = random.Random(0)
        due_s, done, mean_size, answered = monotonic(), 0, 1, False
        progress = [(due_s, done)]
        while not answered:
            size = mean_size + sizes.randint(-(mean_size // 2), mean_size // 2)
            self._batch(run, size)
            answered = self.meter.has_answered()
            now_s, done = monotonic(), done + size
            if mean_size * max((now_s - progress[-1][0]) / size, period_s) < batch_s / 1.5:
                mean_size *= 2
            progress.append((now_s, done))
            due_s = max(due_s + size * period_s, now_s)
            if due_s > now_s:
                sleep(due_s - now_s)
                progress.append((monotonic(), done))
        window = self.meter.answer()
        self._scope = {k: window[k] for k in ("gpus", "host", "host_reason") if k in window}
        return window, progress

    def _batch(self, run: Callable[[], object], size: int) -> None:
        for _ in range(size):
            run()
        self.synchronize()
