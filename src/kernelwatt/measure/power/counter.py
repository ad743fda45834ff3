"""Date the values of a card's energy counter, which moves in steps.

Reading it holds up the card's other users: read without pause, it doubled the time of a loop that
allocates. So it is read only in short bursts, just before a window and just after it.
"""

import math
from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

from kernelwatt.measure.power.settings import IDLE_S

LONGEST_STEP_S = 1.0
SHARP_S = 6e-3
"""A step that is dated this well ends a burst. Under load, a read can stall for 30 ms."""
MOST_STEPS = 3


class Stuck(Exception):
    """The counter does not count."""


class Edge(NamedTuple):
    """A value of the counter, and when it stepped to that value."""

    joules: float
    at_s: float
    error_s: float


class Counter:
    """Make it while the card is idle: it learns the length of a step, and the idle power."""

    def __init__(
        self, read: Callable[[], float], now: Callable[[], float], sleep: Callable[[float], None]
    ) -> None:
        self._read, self._now, self._sleep = read, now, sleep
        steps: list[Edge] = []
        for step in islice(self._values(), 1, None):
            steps.append(step)
            span_s = step.at_s - steps[0].at_s
            if span_s >= IDLE_S and (step.error_s <= SHARP_S or span_s >= 2 * IDLE_S):
                break
        self.idle_power_w = (steps[-1].joules - steps[0].joules) / span_s
        self.step_s = span_s / (len(steps) - 1)
        self._step_error_s = (steps[0].error_s + steps[-1].error_s) / (len(steps) - 1)
        self._latest = steps[-1]

    def wait_for_a_step(self) -> None:
        """Sleep until just before the next step is due, so that a burst is soon over."""
        steps = math.ceil((self._now() - self._latest.at_s) / self.step_s) + 1
        early_s = self._latest.error_s + steps * self._step_error_s + SHARP_S
        self._sleep((self._latest.at_s - early_s - self._now()) % self.step_s)

    def burst(self) -> tuple[Edge, Edge]:
        """Read until a step is seen sharply. Returns the first value read, and the last.

        Both are dated from the sharpest step, as steps are evenly spaced.
        """
        values = self._values()
        seen = [next(values)]
        for step in islice(values, MOST_STEPS):
            seen.append(step)
            if step.error_s <= SHARP_S:
                break
        index = min(range(1, len(seen)), key=lambda index: seen[index].error_s)
        sharpest = seen[index]
        longest_stall_s = 2 * max(edge.error_s for edge in seen)
        unseen_s = longest_stall_s if longest_stall_s > self.step_s else 0  # it may hide steps

        def dated(edge: Edge, steps_later: int) -> Edge:
            error_s = sharpest.error_s + abs(steps_later) * self._step_error_s + unseen_s
            return Edge(edge.joules, sharpest.at_s + steps_later * self.step_s, error_s)

        self._latest = dated(seen[-1], len(seen) - 1 - index)
        return dated(seen[0], -index), self._latest

    def _values(self) -> Iterator[Edge]:
        """The present value, dated by its read, and then each step."""
        last_read = last_step = self._now()
        value = None
        while True:
            began, joules, ended = self._now(), self._read(), self._now()
            if value is not None and joules < value:
                raise Stuck("it ran backwards")
            if joules != value:
                value, last_step = joules, ended
                yield Edge(joules, (last_read + ended) / 2, (ended - last_read) / 2)
            elif ended - last_step > LONGEST_STEP_S:
                raise Stuck("it does not move")
            last_read = began
            self._sleep(2e-4)
