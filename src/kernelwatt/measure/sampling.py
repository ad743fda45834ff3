"""The sampling protocols: how many runs are timed, and how sure the median then is."""

import math
import statistics
from collections.abc import Callable
from time import perf_counter
from typing import NamedTuple

from kernelwatt.api.runtime import Runtime

VERSION = 2
"""Part of every record's source hash. Raise it when a change in measure/ can change a figure."""

WARM_UP_S = 0.15
PRECISION = 0.01
FEWEST_SAMPLES, MOST_SAMPLES = 20, 2000
FIXED_SAMPLES = 100
BATCH_WARM_UPS, BATCH_RUNS = 10, 50
MOST_PASSES = 5
EMPTY_SAMPLES = 10

SETTINGS = (
    *(WARM_UP_S, PRECISION, FEWEST_SAMPLES, MOST_SAMPLES),
    *(FIXED_SAMPLES, BATCH_WARM_UPS, BATCH_RUNS, MOST_PASSES, EMPTY_SAMPLES),
)
"""Part of the source hash too."""


class Subject(NamedTuple):
    """Something to time."""

    device: Runtime
    run: Callable[[], None]
    prepare: Callable[[], None]
    """Restores the input and poisons the output."""
    first_run_s: float
    """How long its first, checked run took."""
    restore: Callable[[], None] | None = None
    """Copies the input back, if a run destroys it."""


class Samples(NamedTuple):
    seconds: list[float]
    stopped: str
    overhead_s: float = 0
    """What the timer reads for no work at all. It has been taken off every sample."""


def median_interval(samples: list[float]) -> tuple[float, float] | None:
    """A 95% interval for the median, from order statistics: it assumes no distribution.

    Fewer than six samples have none.
    """
    n = len(samples)
    outside, tail = 0, 0.0
    while (tail := tail + _binomial_half(n, outside)) <= 0.025:
        outside += 1
    ordered = sorted(samples)
    return (ordered[outside - 1], ordered[-outside]) if outside else None


def _binomial_half(n: int, k: int) -> float:
    return math.exp(
        math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1) - n * math.log(2)
    )


def adaptive(subject: Subject, budget_s: float) -> Samples:
    """Sample until the median's interval lies within 1% of it, or the budget is spent."""
    timer = _Timer(subject)
    if subject.first_run_s < max(budget_s, WARM_UP_S):  # a slower first run was warm-up enough
        timer.warm_up()
    samples: list[float] = []
    deadline = perf_counter() + budget_s
    while True:
        samples.append(timer.sample())
        # Looking after every sample would stop at the first lucky streak.
        if len(samples) % FEWEST_SAMPLES == 0 and _is_precise(samples):
            return Samples(samples, "converged", timer.overhead_s)
        if perf_counter() >= deadline:
            return Samples(samples, "budget", timer.overhead_s)
        if len(samples) == MOST_SAMPLES:
            return Samples(samples, "sample limit", timer.overhead_s)


def fixed(subject: Subject, budget_s: float) -> Samples:
    """100 runs, each timed alone, however long they take."""
    timer = _Timer(subject)
    timer.warm_up()
    return Samples([timer.sample() for _ in range(FIXED_SAMPLES)], "count", timer.overhead_s)


def batch(subject: Subject, budget_s: float) -> Samples:
    """10 warm-ups, then the mean of 50 runs between two synchronisations, by the host's clock.

    Where a run destroys its input, each starts with a copy of it, which is timed too.
    """

    def repeat(runs: int) -> None:
        for _ in range(runs):
            if subject.restore:
                subject.restore()
            subject.run()

    repeat(BATCH_WARM_UPS)
    subject.prepare()
    subject.device.synchronize()
    start = perf_counter()
    repeat(BATCH_RUNS)
    subject.device.synchronize()
    return Samples([(perf_counter() - start) / BATCH_RUNS], "count")


PROTOCOLS = {"adaptive": adaptive, "fixed": fixed, "batch": batch}


def _is_precise(samples: list[float]) -> bool:
    interval, median = median_interval(samples), statistics.median(samples)
    return interval is not None and all(abs(end - median) <= PRECISION * median for end in interval)


class _Timer:
    """Times single runs, and learns how long the host takes to queue one."""

    def __init__(self, subject: Subject) -> None:
        self._subject = subject
        self._enqueues: list[float] = []
        self._expected_enqueue_s = subject.first_run_s
        # The least, so that a disturbed reading cannot flatter the samples.
        self.overhead_s = min(subject.device.time(lambda: None, 0) for _ in range(EMPTY_SAMPLES))

    def warm_up(self) -> None:
        """Run just as sampling will, so that the timer's own code is warm too."""
        self.sample()
        spent = self._subject.first_run_s if self._subject.first_run_s >= WARM_UP_S else 0
        deadline = perf_counter() + WARM_UP_S - spent
        while perf_counter() < deadline:
            self.sample()
        self._expected_enqueue_s = statistics.median(self._enqueues)

    def sample(self) -> float:
        self._subject.prepare()
        return self._subject.device.time(self._run, self._expected_enqueue_s) - self.overhead_s

    def _run(self) -> None:
        start = perf_counter()
        self._subject.run()
        self._enqueues.append(perf_counter() - start)
