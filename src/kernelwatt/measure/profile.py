"""One checked pass with its phases marked, for a profiler that is attached to this process."""

from collections.abc import Callable
from contextlib import nullcontext
from time import perf_counter
from typing import Any

from kernelwatt.api.backend import Backend
from kernelwatt.api.problem import Problem
from kernelwatt.api.runtime import Runtime
from kernelwatt.measure import sampling
from kernelwatt.measure.outcomes import judged, too_large, wrong_after
from kernelwatt.measure.passes import Pass
from kernelwatt.records.schema import PHASES, Outcome

# The phases that a tool captures one by one. nsys takes one capture, which its marks divide.
_CAPTURED_APART = {"nsys": (), "nvprof": PHASES, "ncu": ("run",)}


def profile(backend: type[Backend[Any]], problem: Problem, device: Runtime, tool: str) -> Outcome:
    if skip := too_large(backend, problem, device):
        return skip
    first = Pass(backend, problem, device)
    verdict = first.run_checked()
    if verdict.faults:
        return judged(verdict)
    deadline = perf_counter() + sampling.WARM_UP_S
    while perf_counter() < deadline:
        first.prepare_sample()
        first.backend.run()
        device.synchronize()
    first.free()

    marked = _MarkedPass(backend, problem, device)
    marked.captured_apart = _CAPTURED_APART[tool]
    with nullcontext() if marked.captured_apart else device.captured():
        marked.run_through()
    if faults := marked.check().faults:
        return wrong_after("the profiled run", faults)
    return judged(verdict)


class _MarkedPass(Pass):
    captured_apart: tuple[str, ...]

    def _timed(self, phase: str, work: Callable[[], Any]) -> None:
        device = self._device
        if phase == "run":  # it starts from the state that a timed sample starts from
            with device.marked("poison and flush (not part of the pass)"):
                self.poison()
                device.flush_cache()
                device.synchronize()
        captured = device.captured() if phase in self.captured_apart else nullcontext()
        with captured, device.marked(phase):
            super()._timed(phase, work)
