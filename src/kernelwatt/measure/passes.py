"""One pass of a backend, from allocate to free, with every phase synchronised."""

import math
from collections.abc import Callable
from copy import deepcopy
from time import perf_counter
from typing import Any

import numpy as np

from kernelwatt.api.backend import Backend
from kernelwatt.api.errors import BadInput
from kernelwatt.api.problem import Problem, Verdict
from kernelwatt.api.runtime import Runtime
from kernelwatt.records.schema import PHASES


class Pass:
    """Owns the only reference to a backend, so that `free` does free its memory."""

    def __init__(self, backend: type[Backend[Any]], problem: Problem, device: Runtime) -> None:
        self.backend = backend(problem, device)
        self.phases_s: dict[str, float] = {}
        self.enqueue_s = 0.0
        self._problem, self._device = problem, device

    @property
    def total_s(self) -> float:
        return sum(self.phases_s[phase] for phase in PHASES)

    def set_up(self) -> None:
        self._device.synchronize()
        self._timed("allocate", self.backend.allocate)
        self._timed("seed", self.backend.seed)
        self._timed("upload", self.backend.upload)

    def run_through(self) -> None:
        """All that `total_s` covers. Nothing is poisoned: that would touch the pages early."""
        self.set_up()
        self._timed("run", self._enqueue)
        self._timed("download", self.backend.download)

    def run_checked(self) -> Verdict:
        self.set_up()
        self.poison()
        self._device.synchronize()
        self._timed("run", self.backend.run)
        return self.check()

    def prepare_sample(self) -> None:
        self.backend.restore()
        self.poison()

    def check(self) -> Verdict:
        if unset := [name for name in self.backend.outputs if not hasattr(self.backend, name)]:
            raise AttributeError(f"outputs names {unset[0]!r}, but self.{unset[0]} was never set")
        self._device.synchronize()
        result = self._problem.typed_result(self.backend.download(), self._device)
        verdict: object = self._problem.check(result)
        if isinstance(verdict, Verdict) and isinstance(verdict.answer, dict):
            faults: object = verdict.faults
            if isinstance(faults, list | tuple) and all(isinstance(f, str) for f in faults):
                answer = deepcopy(verdict.answer)  # it may view an output
                return verdict._replace(answer=answer, faults=verdict.faults or _nans(answer))
        form = "Verdict({...}, [...]), with an answer and a sentence for each fault"
        code = self._problem.check.__code__
        raise BadInput(f"{code.co_filename}:{code.co_firstlineno}: check must return {form}")

    def free(self, empty_pools: bool = True) -> None:
        def release() -> None:
            self.backend.free()
            del self.backend
            if empty_pools:
                self._device.empty_pools()

        self._timed("free", release)

    def _enqueue(self) -> None:
        start = perf_counter()
        self.backend.run()
        self.enqueue_s = perf_counter() - start

    def poison(self) -> None:
        self.backend.poison()

    def _timed(self, phase: str, work: Callable[[], Any]) -> None:
        start = perf_counter()
        work()
        self._device.synchronize()
        self.phases_s[phase] = perf_counter() - start


class UnsynchronisedPass(Pass):
    """A pass as a naive timer sees it: queued work is charged to the first phase that waits."""

    def _timed(self, phase: str, work: Callable[[], Any]) -> None:
        start = perf_counter()
        work()
        self.phases_s[phase] = perf_counter() - start


def _nans(answer: dict[str, Any]) -> list[str]:
    """Poison passes a test such as `error > limit`."""
    found = (k for k, v in answer.items() if isinstance(v, float | np.floating) and math.isnan(v))
    return [f"{name} is NaN: is an output partly unwritten?" for name in found]
