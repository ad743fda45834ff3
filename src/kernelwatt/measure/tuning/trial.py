"""Check and time one variant quickly, in a process that goes on to try others."""

import statistics
from typing import Any

import numpy as np

from kernelwatt.api.backend import Backend
from kernelwatt.api.problem import Problem
from kernelwatt.api.reference import on_host
from kernelwatt.measure import sampling
from kernelwatt.measure.outcomes import skip_if_too_large
from kernelwatt.measure.passes import Pass
from kernelwatt.records.schema import Outcome
from kernelwatt.records.search import Trial, Variant
from kernelwatt.runtimes.base import TimedRuntime

BUDGET_SHARE = 0.1
"""A trial samples for at most this share of the experiment's `budget_s`."""
MIN_BYTES_PER_S, MAX_KEPT_BYTES = 1e9, 2**30
"""A right answer is kept if its check was slower than this, and if it is no larger than this."""


class Trials:
    """Tries variants on one problem, whose inputs and reference are therefore computed once."""

    def __init__(self, problem: Problem, budget_s: float) -> None:
        self._problem, self._budget_s = problem, BUDGET_SHARE * budget_s
        self._right_answer: _KeptArray | None = None
        self._is_warm = False

    def run(self, variant: Variant, backend: type[Backend[Any]], device: TimedRuntime) -> Trial:
        """Sample a variant's run, and then check the answer of the last sample."""
        if skip := skip_if_too_large(backend, self._problem, device):
            return trial_of(variant, skip)
        once = Pass(backend, self._problem, device)
        once.run_poisoned()
        if not self._is_warm:
            device.choose_clock(once.backend.run, once.prepare_sample)
        subject = sampling.Subject(
            device, once.backend.run, once.prepare_sample, once.phases_s["run"]
        )
        seconds = statistics.median(sampling.quick(subject, self._budget_s, self._is_warm))
        self._is_warm = True
        faults = self._faults(once)
        del subject
        once.free()
        if faults:
            return Trial(tunables=variant, status="wrong", reason="; ".join(faults))
        return Trial(tunables=variant, status="ok", reason="", kernel_s=max(seconds, 1e-9))

    def _faults(self, once: Pass) -> list[str]:
        """Check an answer. One that equals an answer that has passed is right too.

        Most variants give the very same numbers, and comparing is quicker than most checks.
        """
        result = once.download()
        if self._right_answer and self._right_answer.equals(result):
            return []
        faults, size = once.judge(result).faults, getattr(result, "nbytes", MAX_KEPT_BYTES)
        is_slow = size < min(MIN_BYTES_PER_S * once.check_s, MAX_KEPT_BYTES)
        if is_slow and not faults and not self._right_answer:
            self._right_answer = _KeptArray(result)
        return faults


class _KeptArray:
    """A copy on the host of an array of any library, to compare others with."""

    def __init__(self, array: Any) -> None:
        self._form, self._values = _form(array), on_host(array)
        self._buffer = np.empty(self._values.shape, self._values.dtype)

    def equals(self, other: Any) -> bool:
        if _form(other) != self._form:
            return False
        is_cupy = type(other).__module__.partition(".")[0] == "cupy"
        if is_cupy and other.flags.c_contiguous and other.dtype == self._buffer.dtype:
            other = other.get(out=self._buffer)  # new pages would take longer than the copy
        found = other if isinstance(other, np.ndarray) else on_host(other)
        return bool(np.array_equal(found, self._values))  # a poisoned NaN equals nothing


def _form(array: Any) -> tuple[object, ...]:
    return type(array), getattr(array, "dtype", None), getattr(array, "shape", None)


def is_usable(device: TimedRuntime) -> bool:
    """Return whether the device still works. After an illegal address, no CUDA call does."""
    try:
        device.synchronize()
        device.empty_pools()
    except Exception:
        return False
    return True


def trial_of(variant: Variant, outcome: Outcome) -> Trial:
    """Return the trial of a variant that was measured as a cell, or that could not be."""
    trial = Trial(tunables=variant, status=outcome["status"], reason=outcome["reason"])
    return {**trial, "kernel_s": outcome["timing"]["kernel_s"]} if "timing" in outcome else trial
