"""Read a GPU's energy counter, and work out when it took each value.

The counter does not rise smoothly: it is updated in evenly spaced steps. Reading it also stalls
other work on the GPU. When it was read without pause, a loop that allocates memory took twice as
long. So it is only read in short bursts, just before a measurement window and just after it.
"""

import math
from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

from kernelwatt.measure.power.settings import IDLE_S

MAX_STEP_S = 1.0
"""A counter that does not change for this long is considered stuck."""
MAX_STEP_ERROR_S = 6e-3
"""A burst ends at the first step whose time is known to within this many seconds.

Not every step is, because a read can stall for 30 ms under load.
"""
MAX_BURST_STEPS = 3
"""A burst ends after this many steps, even if none of them was timed precisely."""


class CounterError(Exception):
    """The energy counter is stuck, or ran backwards."""


class CounterStep(NamedTuple):
    """A value of the counter, the time at which it stepped to that value, and that time's error."""

    joules: float
    at_s: float
    error_s: float


class EnergyCounter:
    """A GPU's energy counter.

    Create it while the GPU is idle: the constructor measures the time between steps (`step_s`) and
    the idle power (`idle_power_w`).
    """

    def __init__(
        self, read: Callable[[], float], now: Callable[[], float], sleep: Callable[[float], None]
    ) -> None:
        self._read, self._now, self._sleep = read, now, sleep
        steps: list[CounterStep] = []
        for step in islice(self._values(), 1, None):
            steps.append(step)
            span_s = step.at_s - steps[0].at_s
            if span_s >= IDLE_S and (step.error_s <= MAX_STEP_ERROR_S or span_s >= 2 * IDLE_S):
                break
        self.idle_power_w = (steps[-1].joules - steps[0].joules) / span_s
        self.step_s = span_s / (len(steps) - 1)
        self._step_error_s = (steps[0].error_s + steps[-1].error_s) / (len(steps) - 1)
        self._latest = steps[-1]

    def wait_for_a_step(self) -> None:
        """Sleep until just before the next step is due, so that the following burst is short."""
        steps = math.ceil((self._now() - self._latest.at_s) / self.step_s) + 1
        early_s = self._latest.error_s + steps * self._step_error_s + MAX_STEP_ERROR_S
        self._sleep((self._latest.at_s - early_s - self._now()) % self.step_s)

    def burst(self) -> tuple[CounterStep, CounterStep]:
        """Read the counter until a step is timed precisely. Return the first and last values.

        Steps are evenly spaced, so the times of both are derived from the most precisely timed
        step.
        """
        values = self._values()
        seen = [next(values)]
        for step in islice(values, MAX_BURST_STEPS):
            seen.append(step)
            if step.error_s <= MAX_STEP_ERROR_S:
                break
        index = min(range(1, len(seen)), key=lambda index: seen[index].error_s)
        most_precise = seen[index]
        longest_stall_s = 2 * max(edge.error_s for edge in seen)
        # A read that stalls for longer than a step may have missed some steps.
        unseen_s = longest_stall_s if longest_stall_s > self.step_s else 0

        def with_time(edge: CounterStep, steps_later: int) -> CounterStep:
            error_s = most_precise.error_s + abs(steps_later) * self._step_error_s + unseen_s
            return CounterStep(edge.joules, most_precise.at_s + steps_later * self.step_s, error_s)

        self._latest = with_time(seen[-1], len(seen) - 1 - index)
        return with_time(seen[0], -index), self._latest

    def _values(self) -> Iterator[CounterStep]:
        """Yield the current value, with the time of its read, and then each new value."""
        last_read = last_step = self._now()
        value = None
        while True:
            began, joules, ended = self._now(), self._read(), self._now()
            if value is not None and joules < value:
                raise CounterError("it ran backwards")
            if joules != value:
                value, last_step = joules, ended
                yield CounterStep(joules, (last_read + ended) / 2, (ended - last_read) / 2)
            elif ended - last_step > MAX_STEP_S:
                raise CounterError("it does not move")
            last_read = began
            self._sleep(2e-4)
