"""Search among a function's variants, in the caller's process."""

from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from functools import partial
from itertools import chain
from time import monotonic

from kernelwatt.bench.options import Options
from kernelwatt.bench.records import Cell, Recorder
from kernelwatt.measure.power.settings import WINDOW_S
from kernelwatt.measure.tuning import finalists
from kernelwatt.measure.tuning.strategy import Strategy
from kernelwatt.measure.tuning.trial import Trials, trial_of
from kernelwatt.planning import provenance
from kernelwatt.records import formats
from kernelwatt.records.kinds import CELL, ENERGY
from kernelwatt.records.schema import Outcome, Record
from kernelwatt.records.search import Search, Trial, Variant

_CONTEXT_IS_LOST = (
    "the search stopped, because this process can no longer use the GPU: restart Python and rule"
    " this variant out, or write a plugin, whose search replaces its process"
)
Attempt = Callable[[Cell, Callable[[], Outcome]], tuple[Outcome, float]]
"""Measures a cell under the machine's lock, and returns the outcome and the wall time in seconds.

It does not raise: an error becomes the outcome.
"""


class FunctionSearch:
    """The search for one function, problem and number of threads. `cell` is its default's."""

    def __init__(
        self,
        cell: Cell,
        options: Options,
        recorder: Recorder,
        attempt: Attempt,
        measure: Callable[[Cell], Record],
    ) -> None:
        self._cell, self._options, self._recorder = cell, options, recorder
        self._attempt, self._measure = attempt, measure
        self._measured: list[tuple[Variant, Record]] = []

    def records(self) -> Iterator[Record]:
        """Yield the records of the search, of its finalists and of each rejected variant."""
        cell, start_s = self._cell, monotonic()
        space, default = self._options.spaces[cell.function.name], cell.function.space.default
        if not (variants := space.with_default_first(default, cell.problem.variables)):
            yield self._measure(cell)  # it is skipped, and says which restriction is the cause
            return
        outcome = self._search(variants)
        yield self._recorder.of_search(cell, outcome, monotonic() - start_s, self._options)
        chosen = outcome["search"]["finalists"] if "search" in outcome else []
        yield from (record for variant, record in self._measured if variant in chosen)
        for trial in (trial for trial in outcome["trials"] if trial["status"] != "ok"):
            rejected = Outcome(status=trial["status"], reason=trial["reason"])
            record = self._recorder.record(_with(cell, trial["tunables"]), rejected, 0)
            yield formats.stamped({**record, "rejected_by_search": True})

    def _search(self, variants: list[Variant]) -> Outcome:
        cell, options, trials = self._cell, self._options, list[Trial]()
        started_at, start_s = datetime.now(UTC).isoformat(timespec="milliseconds"), monotonic()
        runner = Trials(cell.problem, cell.budget_s)
        for variant in chain.from_iterable(
            Strategy(variants, options.max_variants).batches(trials)
        ):
            trials.append(trial := self._try(runner, _with(cell, variant)))
            if trial["status"] == "failed" and cell.function.has_lost_gpu:
                trial["reason"] = f"{_CONTEXT_IS_LOST}. {trial['reason']}"
                return Outcome(status="failed", reason=trial["reason"], trials=trials)
        trials_s = monotonic() - start_s
        stages = [partial(self._measure_finalist, own) for own in self._templates()]
        chosen = finalists.choose(trials, cell.function.space.default, options.tune, stages)
        if not chosen:
            return finalists.without_finalists(trials)
        search = Search(
            finalists=chosen, variants=len(variants), started_at=started_at, trials_s=trials_s
        )
        return Outcome(status="ok", reason="", search=search, trials=trials)

    def _try(self, runner: Trials, cell: Cell) -> Trial:
        function, limits = cell.function, (cell.threads, self._options.timeout_s)
        try_quickly = partial(function.try_quickly, runner, cell.problem, *limits)
        outcome, _ = self._attempt(cell, try_quickly)
        trial = outcome["trials"][0] if "trials" in outcome else trial_of(function.variant, outcome)
        return {**trial, "reason": provenance.publishable(trial["reason"])}

    def _templates(self) -> list[Cell]:
        cell, options = self._cell, self._options
        timed = [cell._replace(kind=CELL, protocol_name=name) for name in options.protocols]
        metered = cell._replace(kind=ENERGY, protocol_name=ENERGY.protocols[0], budget_s=WINDOW_S)
        return [*timed, metered] if cell.problem.n in options.energy else timed

    def _measure_finalist(self, template: Cell, variant: Variant) -> Outcome:
        self._measured.append((variant, record := self._measure(_with(template, variant))))
        return record


def _with(cell: Cell, variant: Variant) -> Cell:
    return cell._replace(function=cell.function.with_tunables(variant))
