"""Meter one cell: check it, then repeat its run alone, and then its whole pass."""

import gc
import math
from collections.abc import Callable
from time import monotonic
from typing import Any, NamedTuple, cast

from kernelwatt.api.backend import Backend
from kernelwatt.api.problem import Problem
from kernelwatt.api.runtime import Runtime
from kernelwatt.measure.outcomes import judged, too_large, wrong_after
from kernelwatt.measure.passes import Pass
from kernelwatt.measure.power import loops, settings
from kernelwatt.measure.power.meter import Meter, NoMeter
from kernelwatt.records.energy import Energy, Loop
from kernelwatt.records.schema import Outcome, Protocol


def measure(
    backend: type[Backend[Any]], problem: Problem, device: Runtime, protocol: Protocol, meter: Meter
) -> Outcome:
    if skip := too_large(backend, problem, device):
        return skip
    checked = Pass(backend, problem, device)
    verdict = checked.run_checked()
    if verdict.faults:
        return judged(verdict)
    gc.freeze()
    try:
        meter.ask("idle")
        source, idle_power_w = meter.answer()
    except NoMeter as error:
        return {"status": "skipped", "reason": str(error)}
    bench = _Bench(device, meter, protocol, problem.work, idle_power_w)

    loops: dict[str, Loop] = {}
    if protocol["name"] == "polling":
        source = "polled power"
    else:
        loops = _run_alone(checked, bench)
        if faults := checked.check().faults:
            return wrong_after("the last run", faults)
    checked.free()

    def whole_pass() -> None:
        once = Pass(backend, problem, device)
        once.run_through()
        once.free()

    total = bench.sustain(whole_pass, batch_s=settings.PASSES_S)
    energy = {"source": source, "idle_power_w": idle_power_w, "total": total, **loops}
    return {**judged(verdict), "energy": cast(Energy, energy)}


def _run_alone(checked: Pass, bench: "_Bench") -> dict[str, Loop]:
    backend = checked.backend
    if not backend.must_restore:
        return {"kernel": bench.sustain(backend.run, checked.poison)}

    def restore_and_run() -> None:
        backend.restore()
        backend.run()

    restoring = bench.sustain(backend.restore)
    kernel = loops.less(bench.sustain(restore_and_run, checked.poison), restoring)
    return {"restore": restoring} | ({"kernel": kernel} if kernel else {})


class _Bench(NamedTuple):
    device: Runtime
    meter: Meter
    protocol: Protocol
    work: int
    idle_power_w: float

    def sustain(
        self,
        run: Callable[[], None],
        prepare: Callable[[], None] = lambda: None,
        batch_s: float = settings.QUEUED_S,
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
        else:  # whole runs, so that it does not matter where in a run the window opens
            self.meter.ask("window", math.ceil(length_s / run_s) * run_s)
        while not answered:
            self._batch(run, size)
            answered = self.meter.has_answered()
            progress.append((monotonic(), progress[-1][1] + size))
            if progress[-1][0] - progress[-2][0] < batch_s / 1.5:
                size *= 2
        return loops.loop_figures(self.meter.answer(), progress, self.work, self.idle_power_w)

    def _batch(self, run: Callable[[], None], size: int) -> None:
        for _ in range(size):
            run()
        self.device.synchronize()
