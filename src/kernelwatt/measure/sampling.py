"""The protocols that decide how many runs are timed, and the median's confidence interval."""

import math
import statistics
from collections.abc import Callable, Sequence
from contextlib import suppress
from time import perf_counter
from typing import NamedTuple, Protocol

WARM_UP_S = 0.15
TARGET_PRECISION = 0.01
"""The adaptive protocol stops once the median's interval is within this fraction of the median."""
MIN_SAMPLES, MAX_SAMPLES = 20, 2000
"""The adaptive protocol tests for convergence after every `MIN_SAMPLES` samples.

It takes fewer than that only if its time budget runs out.
"""
FIXED_SAMPLES = 100
BATCH_WARM_UPS, BATCH_RUNS = 10, 50
MAX_PASSES = 5
"""The largest number of whole passes that are timed for `total_s`."""
EMPTY_SAMPLES = 10
"""How many times the timer is run on no work, to measure its overhead."""


class Clock(Protocol):
    """The methods of a `TimedRuntime` that the protocols use."""

    def time(self, work: Callable[[], None], enqueue_s: float) -> float:
        """Call `work`, and return how many seconds the device took to do it."""

    def synchronize(self) -> None:
        """Wait until all queued work is done."""


class Subject(NamedTuple):
    """The run that a protocol times, with the device that it runs on."""

    device: Clock
    run: Callable[[], None]
    prepare: Callable[[], None]
    """Restores the input and poisons the output before a sample. It is not timed."""
    first_run_s: float
    """How long the first run took, whose answer was checked."""
    restore: Callable[[], None] | None = None
    """Copies the input back. It is None if a run leaves its input unchanged."""


class Samples(NamedTuple):
    """The times that a protocol measured."""

    seconds: list[float]
    stopped: str
    """Why sampling ended: "converged", "budget", "sample limit" or "count"."""
    overhead_s: float = 0
    """The time that the timer reports for no work. It has been subtracted from every sample."""


def median_interval(samples: list[float]) -> tuple[float, float] | None:
    """Return a 95% confidence interval for the median, or None for fewer than six samples.

    The interval comes from order statistics, so it assumes no particular distribution.
    """
    n = len(samples)
    outside, tail = 0, 0.0
    while (tail := tail + _coin_probability(n, outside)) <= 0.025:
        outside += 1
    ordered = sorted(samples)
    return (ordered[outside - 1], ordered[-outside]) if outside else None


def _coin_probability(n: int, k: int) -> float:
    """Return the probability of exactly k heads in n tosses of a fair coin."""
    return math.exp(
        math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1) - n * math.log(2)
    )


def adaptive(subject: Subject, budget_s: float) -> Samples:
    """Take samples until the median's interval is within 1% of it, or a limit is reached.

    The limits are `budget_s` seconds and `MAX_SAMPLES` samples.
    """
    return interleaved([subject], [budget_s])[0]


def interleaved(
    subjects: Sequence[Subject],
    budgets_s: Sequence[float],
    drop_on: tuple[type[Exception], ...] = (),
) -> dict[int, Samples]:
    """Sample several subjects in turns, by the adaptive protocol, so that drift affects all alike.

    Each round starts with the next subject. One whose budget is spent leaves the rounds, and the
    others go on until all of them have converged.

    Returns:
        The samples by the subject's index. A subject that raised one of `drop_on` is left out.
    """
    timers: dict[int, _Timer] = {}
    for index, (subject, budget_s) in enumerate(zip(subjects, budgets_s, strict=True)):
        with suppress(*drop_on):
            timer = _Timer(subject)
            if subject.first_run_s < max(budget_s, WARM_UP_S):  # a slower one was warm-up enough
                timer.warm_up()
            timers[index] = timer
    taken: dict[int, list[float]] = {index: [] for index in timers}
    left_s = list(budgets_s)
    finished: dict[int, Samples] = {}
    rounds, last_s = 0, perf_counter()
    while active := list(taken):
        first = rounds % len(active)
        for index in active[first:] + active[:first]:
            try:
                taken[index].append(timers[index].sample())
            except drop_on:
                del taken[index]
            now_s = perf_counter()
            left_s[index] -= now_s - last_s
            last_s = now_s
        rounds += 1
        # Testing after every sample would stop at the first lucky streak.
        has_converged = rounds % MIN_SAMPLES == 0 and all(map(_is_precise, taken.values()))
        for index in list(taken):
            if has_converged or left_s[index] <= 0 or rounds == MAX_SAMPLES:
                limit = "budget" if left_s[index] <= 0 else "sample limit"
                stopped = "converged" if has_converged else limit
                finished[index] = Samples(taken.pop(index), stopped, timers[index].overhead_s)
    return finished


def fixed(subject: Subject, budget_s: float) -> Samples:
    """Time 100 runs one by one, however long they take. The budget is ignored."""
    timer = _Timer(subject)
    timer.warm_up()
    return Samples([timer.sample() for _ in range(FIXED_SAMPLES)], "count", timer.overhead_s)


def batch(subject: Subject, budget_s: float) -> Samples:
    """Do 10 warm-up runs, then return the mean time of 50 runs as a single sample.

    The 50 runs are timed together by the host's clock, between two synchronisations. If a run
    overwrites its input, each run starts by restoring it, and that is timed too.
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


def quick(subject: Subject, budget_s: float, is_warm: bool) -> list[float]:
    """Take up to `MIN_SAMPLES` samples within the budget, for one of a search's many trials.

    If the device `is_warm` from the trial before, only one sample is discarded first.
    """
    timer = _Timer(subject)
    timer.warm_up(share=0 if is_warm else 1)
    deadline, samples = perf_counter() + budget_s, [timer.sample()]
    while len(samples) < MIN_SAMPLES and perf_counter() < deadline:
        samples.append(timer.sample())
    return samples


PROTOCOLS = {"adaptive": adaptive, "fixed": fixed, "batch": batch}


def _is_precise(samples: list[float]) -> bool:
    interval, median = median_interval(samples), statistics.median(samples)
    return interval is not None and all(
        abs(end - median) <= TARGET_PRECISION * median for end in interval
    )


class _Timer:
    """Times single runs, and learns how long the host takes to queue one."""

    def __init__(self, subject: Subject) -> None:
        self._subject = subject
        self._enqueues: list[float] = []
        self._expected_enqueue_s = subject.first_run_s
        # Take the minimum: an overestimate would make every sample look faster than it was.
        self.overhead_s = min(subject.device.time(lambda: None, 0) for _ in range(EMPTY_SAMPLES))

    def warm_up(self, share: float = 1) -> None:
        """Take and discard samples, so that the timer's own code is warmed up too."""
        self.sample()
        spent = self._subject.first_run_s if self._subject.first_run_s >= WARM_UP_S else 0
        deadline = perf_counter() + share * WARM_UP_S - spent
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
