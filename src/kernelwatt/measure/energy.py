"""Check a cell's answer, then measure the energy of repeated runs and of repeated passes."""

import gc
import math
from collections.abc import Callable
from contextlib import closing
from time import monotonic
from typing import Any, NamedTuple, cast

from kernelwatt.api.backend import Backend
from kernelwatt.api.problem import Problem
from kernelwatt.measure.job import Job
from kernelwatt.measure.measurement import Placement
from kernelwatt.measure.outcomes import outcome_from_verdict, skip_if_too_large, wrong_after
from kernelwatt.measure.passes import Pass
from kernelwatt.measure.power import loops, settings
from kernelwatt.measure.power.meter import Meter, NoMeter
from kernelwatt.records.energy import Energy, Loop
from kernelwatt.records.schema import Outcome, Protocol
from kernelwatt.runtimes import registry
from kernelwatt.runtimes.base import TimedRuntime


def skip_reason(placement: Placement) -> str:
    """Return why the cell's energy cannot be measured, or ""."""
    if not registry.platforms()[placement.device.platform].monitor_module:
        return "no meter: energy is read only from NVIDIA GPUs"
    if placement.device.uuid.startswith("MIG-"):
        return "no meter: a MIG slice has none of its own; use a whole GPU"
    if placement.uses_several_gpus:
        return "no meter: one GPU is read, and these ranks use several"
    return ""


def run(
    job: Job, backend: type[Backend[Any]], problem: Problem, device: TimedRuntime, import_s: float
) -> Outcome:
    """Measure the energy of the job's cell."""
    target = job["target"]
    monitor_module = registry.platforms()[target["device_platform"]].monitor_module
    with closing(Meter(monitor_module, target["uuid"])) as meter:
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
    gc.freeze()
    try:
        meter.ask("idle")
        source, idle_power_w = meter.answer()
    except NoMeter as error:
        return {"status": "skipped", "reason": str(error)}
    loop = _MeteredLoop(device, meter, protocol, problem.work, idle_power_w)

    loops: dict[str, Loop] = {}
    if protocol["name"] == "polling":
        source = "polled power"
    else:
        loops = _kernel_loops(checked, loop)
        if faults := checked.check().faults:
            return wrong_after("the last run", faults)
    checked.free()

    def whole_pass() -> None:
        once = Pass(backend, problem, device)
        once.run_through()
        once.free()

    total = loop.sustain(whole_pass, batch_s=settings.PASS_BATCH_S)
    energy = {"source": source, "idle_power_w": idle_power_w, "total": total, **loops}
    return {**outcome_from_verdict(verdict), "energy": cast(Energy, energy)}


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


class _MeteredLoop(NamedTuple):
    """Keeps the device busy with some work while the meter reads its energy."""

    device: TimedRuntime
    meter: Meter
    protocol: Protocol
    work: int
    idle_power_w: float

    def sustain(
        self,
        run: Callable[[], None],
        prepare: Callable[[], None] = lambda: None,
        batch_s: float = settings.RUN_BATCH_S,
    ) -> Loop:
        """Repeat `run` from before the meter's window opens until after it has closed."""
        start_s = monotonic()
        self._batch(run, 1)
        run_s = monotonic() - start_s
        prepare()
        progress, size, answered = [(monotonic(), 0)], 1, False
        length_s = self.protocol["budget_s"]
        if self.protocol["name"] == "polling":
            self.meter.ask("polled", length_s, self.protocol["interval_s"])
        else:
            # The window is a whole number of runs long, so it does not matter where in a run it
            # opens.
            self.meter.ask("window", math.ceil(length_s / run_s) * run_s)
        while not answered:
            self._batch(run, size)
            answered = self.meter.has_answered()
            progress.append((monotonic(), progress[-1][1] + size))
            if progress[-1][0] - progress[-2][0] < batch_s / 1.5:
                size *= 2
        return loops.summarise_loop(self.meter.answer(), progress, self.work, self.idle_power_w)

    def _batch(self, run: Callable[[], None], size: int) -> None:
        for _ in range(size):
            run()
        self.device.synchronize()
