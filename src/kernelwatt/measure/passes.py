"""Run one pass of a backend, from `allocate` to `free`, and time each of its phases."""

import math
from collections.abc import Callable
from copy import deepcopy
from time import perf_counter
from typing import Any

from kernelwatt.api.backend import Backend
from kernelwatt.api.errors import BadInput
from kernelwatt.api.precisions import is_float_scalar
from kernelwatt.api.problem import Problem, Verdict
from kernelwatt.records.schema import PHASES
from kernelwatt.runtimes.base import TimedRuntime


class Pass:
    """One instance of a backend, taken through its phases.

    Each phase ends with a synchronisation, and its time is stored in `phases_s`. The pass must hold
    the only reference to the backend, or `free` cannot release the backend's memory.
    """

    def __init__(self, backend: type[Backend[Any]], problem: Problem, device: TimedRuntime) -> None:
        start = perf_counter()
        self.backend = backend(problem, device)
        self.init_s = perf_counter() - start
        self.phases_s: dict[str, float] = {}
        self.enqueue_s = self.check_s = 0.0
        self._problem, self._device = problem, device

    @property
    def total_s(self) -> float:
        """The time of all phases from `allocate` to `download`."""
        return sum(self.phases_s[phase] for phase in PHASES)

    def set_up(self) -> None:
        """Run and time the phases that come before `run`."""
        self._device.synchronize()
        self._timed("allocate", self.backend.allocate)
        self._timed("seed", self.backend.seed)
        self._timed("upload", self.backend.upload)

    def run_through(self) -> Any:
        """Run and time all the phases that `total_s` covers. Return what `download` returned.

        The outputs are not poisoned, because that would touch their memory pages before the run
        does.
        """
        self.set_up()
        self._timed("run", self._enqueue)
        return self._timed("download", self.backend.download)

    def run_checked(self) -> Verdict:
        """Set up, poison the outputs, run once, and return the verdict on the answer."""
        self.run_poisoned()
        return self.check()

    def run_poisoned(self) -> None:
        """Set up, poison the outputs, and run once."""
        self.set_up()
        self.poison()
        self.run()

    def run(self) -> None:
        """Wait for the device, and then time one run."""
        self._device.synchronize()
        self._timed("run", self.backend.run)

    def prepare_sample(self) -> None:
        """Restore the input and poison the outputs, so that the next run starts afresh."""
        self.backend.restore()
        self.poison()

    def check(self) -> Verdict:
        """Download the answer, and return the verdict on it."""
        return self.judge(self.download())

    def download(self) -> Any:
        """Wait for the device, and return the backend's answer.

        Raises:
            AttributeError: The backend never set one of its `outputs`.
        """
        if unset := [name for name in self.backend.outputs if not hasattr(self.backend, name)]:
            raise AttributeError(f"outputs names {unset[0]!r}, but self.{unset[0]} was never set")
        self._device.synchronize()
        start = perf_counter()  # not `_timed`, which a profiled pass also marks and captures
        result = self.backend.download()
        self._device.synchronize()
        self.phases_s["download"] = perf_counter() - start
        return result

    def judge(self, result: Any) -> Verdict:
        """Return the verdict of the problem's check on an answer.

        A NaN in the answer is a fault, even if the check found none.

        Raises:
            BadInput: The check did not return a valid `Verdict`.
        """
        start = perf_counter()
        verdict: object = self._problem.check(self._problem.typed_result(result, self._device))
        self.check_s = perf_counter() - start
        if isinstance(verdict, Verdict) and isinstance(verdict.answer, dict):
            faults: object = verdict.faults
            if isinstance(faults, list | tuple) and all(isinstance(f, str) for f in faults):
                answer = deepcopy(verdict.answer)  # it may hold a view of an output
                return verdict._replace(answer=answer, faults=verdict.faults or _nan_faults(answer))
        form = "Verdict({...}, [...]), with an answer and a sentence for each fault"
        code = self._problem.check.__code__
        raise BadInput(f"{code.co_filename}:{code.co_firstlineno}: check must return {form}")

    def free(self, empty_pools: bool = True) -> None:
        """Drop the backend and, by default, return the libraries' pooled memory to the device."""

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
        """Overwrite the backend's outputs, so that a run that does not write them is caught."""
        self.backend.poison()

    def _timed(self, phase: str, work: Callable[[], Any]) -> Any:
        start = perf_counter()
        result = work()
        self._device.synchronize()
        self.phases_s[phase] = perf_counter() - start
        return result


class UnsynchronisedPass(Pass):
    """A pass that does not synchronise between phases, as with a naive timer.

    Queued work is then counted in the first phase that waits for the device.
    """

    def _timed(self, phase: str, work: Callable[[], Any]) -> Any:
        start = perf_counter()
        result = work()
        self.phases_s[phase] = perf_counter() - start
        return result


def _nan_faults(answer: dict[str, Any]) -> list[str]:
    """Return a fault for each NaN in the answer.

    A poisoned output is NaN, which a check such as `if error > limit` would let through.
    """
    found = (k for k, v in answer.items() if is_float_scalar(v) and math.isnan(v))
    return [f"{name} is NaN: is an output partly unwritten?" for name in found]
