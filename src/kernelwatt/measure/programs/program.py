"""A program as something to measure: every run is checked, and can be a protocol's sample."""

import os
import signal
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from kernelwatt.api.errors import quote
from kernelwatt.measure import sampling
from kernelwatt.measure.program_spec import Timer
from kernelwatt.measure.programs import numbers, runs, timer
from kernelwatt.measure.programs.runs import Run
from kernelwatt.records.schema import Status

MAX_REASON = 390
"""A record keeps 400 characters of a reason, and the end of the output must be among them."""
HANG_FACTOR, HANG_S = 3, 0.5
"""A run has hung if it has taken this many times the longest run before it, and this much more."""


class RunFailed(Exception):
    """A run failed, hung or gave a wrong answer."""

    def __init__(self, status: Status, cause: str, run: Run | None = None) -> None:
        super().__init__(cause)
        self.status, self.cause, self.run = status, cause, run
        self.answer: dict[str, str] = {}

    @property
    def tails(self) -> dict[str, str]:
        """The end of each of the run's streams that is not empty, by name."""
        streams = {"stdout": self.run.stdout, "stderr": self.run.stderr} if self.run else {}
        return {name: output.tail for name, output in streams.items() if output.tail}

    @property
    def reason(self) -> str:
        """The cause, and as much of the end of the output as a record has room for."""
        if not self.run:
            return self.cause
        tails = {name: " ".join(tail.split()) for name, tail in self.tails.items()}
        room = max(MAX_REASON - len(self.cause) - len(". Its stdout ends: ") * len(tails), 40)
        for left, name in enumerate(sorted(tails, key=lambda name: len(tails[name]))):
            share = room // (len(tails) - left)
            tails[name] = (
                tails[name] if len(tails[name]) <= share else f"...{tails[name][3 - share :]}"
            )
            room -= len(tails[name])
        endings = [f"Its {name} ends: {tail}" for name, tail in tails.items()]
        return ". ".join([self.cause, *endings])


@dataclass
class Program:
    """A command, and what its runs have measured. It is also the clock of its own samples."""

    words: Sequence[str]
    env: Mapping[str, str] = field(default_factory=lambda: dict(os.environ))
    fresh_folder: Callable[[], Path] = Path.cwd
    """Returns the folder for the next run, as an absolute path."""
    launcher: Sequence[str] = ()
    under: Sequence[str] = ()
    timer: Timer | None = None
    patterns: Mapping[str, str] = field(default_factory=dict)
    """The pattern of each part of its answer. The last match counts."""
    faults: Callable[[dict[str, str]], list[str]] = lambda answer: []
    """Returns what is wrong with an answer."""
    validate: Callable[[Run], None] = lambda run: None
    """Raises RunFailed if a run that exited with 0 cannot be used."""
    deadline: Callable[[], float | None] = lambda: None
    """Returns when to stop a run that starts now, by `time.monotonic`."""
    timeout_name: str = "timeout_s"

    answer: dict[str, str] = field(default_factory=dict, init=False)
    process_s: list[float] = field(default_factory=list, init=False)
    own_s: list[float] = field(default_factory=list, init=False)
    """The time of each run by the program's own timer or, without one, that of its process."""
    searching_s: list[float] = field(default_factory=list, init=False)
    """How long each run may have waited for its output to be searched."""
    _discards_stdout: bool = field(default=False, init=False)

    def run(self, with_memory: bool = False) -> Run:
        """Run the program once and check it. Raises RunFailed."""
        patterns = {*self.patterns.values(), *([self.timer["pattern"]] if self.timer else [])}
        folder, words = self.fresh_folder(), [*self.launcher, *self.words]
        try:
            if self.launcher or self.under:
                runs.executable_of(self.words[0], self.env, folder)
            options = with_memory, self.under, self._discards_stdout
            run = runs.run(words, self.env, folder, patterns, self.deadline(), *options)
        except runs.CannotStart as error:
            raise RunFailed("failed", str(error)) from None
        self._check_exit(run)
        self.validate(run)
        self._check_answer(run)
        self.own_s.append(self._own_time(run))
        self.process_s.append(run.seconds)
        # A pipe slows a program that prints much, and nothing needs that output after a good run.
        self._discards_stdout |= run.stdout.is_long and not patterns
        self.searching_s.append(run.stdout.delay_s)
        return run

    def run_once(self) -> None:
        """Run the program, as the body of a loop."""
        self.run()

    def subject(self) -> sampling.Subject:
        """Return the program as a protocol's subject. It must have run once."""
        return sampling.Subject(self, self.run_once, lambda: None, self.process_s[0])

    def time(self, work: Callable[[], None], enqueue_s: float) -> float:
        """Call `work`, and return the time of the runs that it made, without our work between."""
        earlier = len(self.own_s)
        work()
        return sum(self.own_s[earlier:])

    def synchronize(self) -> None:
        """Do nothing, because a run has ended when `run` returns."""

    @property
    def _which_run(self) -> str:
        return f"in run {len(self.process_s) + 1}, " if self.process_s else ""

    def _check_exit(self, run: Run) -> None:
        if run.status is None:
            raise RunFailed("timeout", self._why_too_long(run), run)
        if run.status < 0:
            names = {number.value: number.name for number in signal.Signals}
            name = names.get(-run.status, f"signal {-run.status}")
            cause = f"crashed with {name} ({signal.strsignal(-run.status)})"
            raise RunFailed("failed", self._which_run + cause, run)
        if run.status:
            raise RunFailed("failed", f"{self._which_run}exited with status {run.status}", run)

    def _why_too_long(self, run: Run) -> str:
        limit, done = self.timeout_name, len(self.process_s)
        if not done:
            return (
                f"its first run was stopped after {run.seconds:.3g} s: it hangs, or needs a longer"
                f" {limit}"
            )
        longest_s = max(self.process_s)
        if run.seconds > HANG_FACTOR * longest_s + HANG_S:
            return (
                f"run {done + 1} hung, and was stopped after {run.seconds:.3g} s; the runs before"
                f" it took at most {longest_s:.3g} s"
            )
        return (
            f"needs a longer {limit}: the time was up in run {done + 1}, and a run takes up to"
            f" {longest_s:.3g} s"
        )

    def _check_answer(self, run: Run) -> None:
        for name, pattern in self.patterns.items():
            self._require_match(run, name, pattern)
        answer = {name: run.found[pattern].text for name, pattern in self.patterns.items()}
        if faults := self.faults(answer):
            failure = RunFailed("wrong", self._which_run + "; ".join(faults))
            failure.answer = answer
            raise failure
        self.answer = self.answer or answer

    def _own_time(self, run: Run) -> float:
        if not self.timer:
            return run.seconds
        pattern = self.timer["pattern"]
        self._require_match(run, "the time", pattern)
        try:
            return timer.seconds(run.found[pattern], self.timer["unit_s"], run.seconds)
        except timer.BadTime as error:
            raise RunFailed("failed", f"{self._which_run}{error}", run) from None

    def _require_match(self, run: Run, name: str, pattern: str) -> None:
        matches, text, before, after, _ = run.found[pattern]
        if not matches:
            fault = "matches nothing in its standard output"
        elif numbers.is_cut(text, before, after):
            fault = f"takes only {quote(text)} of the number in {quote(before + text + after)}"
        else:
            return
        shown = quote(pattern).replace("\\\\", "\\")
        raise RunFailed("failed", f"{self._which_run}the pattern of {name}, {shown}, {fault}", run)
