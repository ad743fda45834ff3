"""What the audit knows about a cell that has been timed, and the tools that its probes share."""

import statistics
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from time import perf_counter
from typing import Any, ClassVar, NamedTuple

from kernelwatt.api.backend import Backend
from kernelwatt.api.problem import Array, Problem
from kernelwatt.measure.audit import data, unseen
from kernelwatt.measure.audit.answers import CheckedRun, local
from kernelwatt.measure.passes import Pass
from kernelwatt.runtimes.base import TimedRuntime

SET_UP = ("__init__", "allocate", "seed", "upload")
"""The phases that come before `run`."""
SHARE, FLOOR_S = 0.5, 25e-6
"""Time outside `run` matters if it exceeds this share of the kernel time, plus these seconds."""
SUSPICIOUS = 4
"""A phase is suspicious if it was this many times as slow in the first pass as in later ones."""
ROUTINE_SHARE = 0.05
"""A probe that nothing suspicious calls for may take this share of the cell's time so far."""
MIN_TRIES, MAX_TRIES, TRIES_S = 3, 20, 2
"""A doubt that rests on a time must survive this many tries, and more within these seconds."""
MAX_REPEATED_S = 0.05
"""A small problem is measured only once if that takes this long, as when it compiles."""
MORE_TRIES_S = 3e-3
"""A quicker one is measured `MIN_TRIES` times, and more often within these seconds."""

Times = dict[str, float]
"""The seconds of each phase of one pass."""


class Doubt(NamedTuple):
    """Evidence that the kernel time leaves out work."""

    text: str
    """The cause and the fix, worded to follow the backend's name."""
    is_certain: bool = False
    """A certain fault makes the cell wrong. Any other only makes it unranked."""


@dataclass
class TimedCell:
    """A backend that passed its checks, with what its own passes showed."""

    backend: type[Backend[Any]]
    problem: Problem
    device: TimedRuntime
    inputs: tuple[str, ...]
    """The names of the problem's cached properties that the backend reads."""
    inputs_s: float
    """The time that computing those inputs took."""
    kernel_s: float
    first: Times
    """The first pass at full size, whose answer was checked."""
    passes: list[Times]
    """The passes that `total_s` comes from."""
    warm_run_s: float
    """The shortest `run` of any pass, including those with warm memory pools."""
    last: CheckedRun
    """The last sample."""
    spot_checks_s: float
    """The time that was spent on checking samples at random."""
    elapsed_s: float
    """The cell's time so far."""

    is_given_its_input: ClassVar[bool] = False
    """Whether each run is handed its input, so that it has no excuse for using an earlier one."""

    @property
    def has_ranks(self) -> bool:
        """Whether the backend uses MPI. Its phases then include waits, and prove nothing."""
        return hasattr(self.backend, "_on_this_rank")

    @property
    def prepares(self) -> str:
        """The backend's declaration of what it prepares, or ""."""
        return self.last.prepares

    @property
    def input_bytes(self) -> int:
        return sum(item.nbytes for item in self._input_data(self.problem))

    @property
    def threshold_s(self) -> float:
        """The least time outside `run` that matters."""
        return SHARE * min(self.kernel_s, self.least_s("run")) + FLOOR_S

    @cached_property
    def miniature(self) -> Problem:
        """A small problem with inputs of its own, for probes that look at data and not at times."""
        return unseen.make_inputs(replace(self.problem.miniature()), self.inputs)

    def least_s(self, phase: str) -> float:
        """Return a phase's shortest time. A busy machine can only make a phase look longer."""
        return min(times[phase] for times in self.passes)

    def median_s(self, phase: str) -> float:
        return statistics.median(times[phase] for times in self.passes)

    def matters(self, phase: str) -> bool:
        """Return whether a phase takes enough time, beyond the kernel time's, to hide work."""
        return self.least_s(phase) - (self.kernel_s if phase == "run" else 0) > self.threshold_s

    def was_slow_at_first(self, phase: str) -> bool:
        """Return whether a phase took far longer in the first pass than in later ones."""
        return self.first[phase] > SUSPICIOUS * self.median_s(phase) + self.threshold_s

    def can_afford(self, passes: int, problem: Problem) -> bool:
        """Return whether this many passes of a problem, with a new input, cost little."""
        seconds = self.inputs_s + passes * min(sum(times.values()) for times in self.passes)
        return seconds * problem.work / self.problem.work <= ROUTINE_SHARE * self.elapsed_s

    def run_pass(self, problem: Problem) -> tuple[Times, dict[str, Array]]:
        """Run a whole pass. Return its times, and excerpts of its answer."""
        once = Pass(self.backend, problem, self.device)
        answer = self.excerpts(once.run_through())
        once.free()
        return times_of(once), answer

    def fixed_part(self, costs: Times, measure: Callable[[Problem], Times]) -> Times:
        """Return the part of each cost that does not grow with the problem, such as compiling.

        `measure` gives the same costs for a much smaller problem. If there is no such problem, all
        of each cost may be fixed.
        """
        if not (small := unseen.much_smaller(self.problem, self.inputs)):
            return costs
        start_s, samples = perf_counter(), [measure(small)]
        if perf_counter() - start_s < MAX_REPEATED_S:
            deadline = perf_counter() + MORE_TRIES_S
            while len(samples) < (MAX_TRIES if perf_counter() < deadline else MIN_TRIES):
                samples.append(measure(small))
        share = min(small.n / self.problem.n, 1 / 8)
        return {
            phase: max(min(sample[phase] for sample in samples) - share * seconds, 0)
            for phase, seconds in costs.items()
        }

    def global_data(self, backend: Backend[Any]) -> list[data.Held]:
        """Return the data that outlive a backend's instance. A probe may alter them for one run."""
        return data.in_globals(local(backend))

    def excerpts(self, result: object) -> dict[str, Array]:
        """Return an excerpt of each part of what `download` returned."""
        return data.excerpts(data.in_value(result), self.device)

    def input_excerpts(self, problem: Problem) -> list[Array]:
        """Return an excerpt of each number or array in the inputs that the backend reads."""
        return list(data.excerpts(self._input_data(problem), self.device).values())

    def input_values(self, problem: Problem) -> list[Array]:
        """Return the same inputs whole, each as a flat NumPy array."""
        return [data.read(item.value, self.device) for item in self._input_data(problem)]

    def _input_data(self, problem: Problem) -> list[data.Held]:
        """Return the numbers and arrays in the inputs that the backend reads."""
        return data.in_value([getattr(problem, name) for name in self.inputs], "the input")


def times_of(one: Pass) -> Times:
    """Return the times of a pass up to its download, including that of the constructor."""
    return {"__init__": one.init_s} | {k: s for k, s in one.phases_s.items() if k != "free"}


def tries() -> Iterator[int]:
    """Count the tries of a measurement that can clear a doubt. Stop at the first that does."""
    deadline = perf_counter() + TRIES_S
    for count in range(MAX_TRIES):
        if count < MIN_TRIES or perf_counter() < deadline:
            yield count


def shown(seconds: float) -> str:
    """Format a time for a message, such as "0.712 ms"."""
    return f"{1e3 * seconds:.3g} ms" if seconds < 1 else f"{seconds:.3g} s"
