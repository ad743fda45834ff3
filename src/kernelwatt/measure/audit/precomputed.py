"""Look at the data that a run starts from, to catch work that was done before it.

This runs on the miniature. Data are suspect if they are more than a copy of the input, and either
follow the input or equal the answer. A suspect is then altered before a run. If the answer stays
the same, it was only scratch memory.
"""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from kernelwatt.api.precisions import HALF_EPSILON
from kernelwatt.api.problem import Array
from kernelwatt.measure.audit import data, remembered, trials, unseen
from kernelwatt.measure.audit.answers import MIN_SIZE
from kernelwatt.measure.audit.cell import SET_UP, Doubt, TimedCell, shown
from kernelwatt.measure.audit.trials import Survey

PHASES = *SET_UP, "run"
EARLIER_PASS = "an earlier pass"
"""The origin of data that are kept outside the backend's instance."""
PASSES = 3
"""The probe takes about as long as this many passes."""
ROUNDING = 1e-4
"""Two answers that differ by less than this share count as equal, as atomics reorder sums."""
SORTED_SHARE = 0.95
"""An array counts as sorted if this share of its elements are below the next."""
MIN_DIGITS = 6
"""A single number with fewer significant digits may equal the answer by chance."""


class Suspect(NamedTuple):
    """Data that may hold the result of work that the kernel time leaves out."""

    name: str
    origin: str
    """The phase that wrote them, or `EARLIER_PASS`."""
    is_answer: bool = False


def probe(cell: TimedCell) -> Doubt | None:
    """Doubt a backend whose run builds on results from before it started."""
    slow_phases = list(filter(cell.matters, PHASES))
    if not (slow_phases or cell.can_afford(PASSES, cell.miniature)):
        return None
    survey = trials.survey(cell, cell.miniature)
    suspects = list(_holding_the_answer(cell, survey))
    if slow_phases and not cell.prepares:
        suspects += (one for one in _computed(cell, survey) if one.origin in slow_phases)
    if not suspects:
        return None
    rounding = max(ROUNDING, 4 * HALF_EPSILON.get(cell.problem.precision, 0))
    differs = partial(_differs, second=survey.answer, rounding=rounding)
    with trials.altered_runs(cell, cell.miniature) as run:

        def changes_the_answer(suspect: Suspect) -> bool:
            run([])  # so that scratch memory holds what an unaltered run leaves there
            answer, rewritten = run([suspect.name])
            # A second buffer may equal the answer, and have a fixed border that the answer needs.
            was_written_by_a_run = suspect.is_answer or suspect.origin == "run"
            return differs(answer) and not (rewritten and was_written_by_a_run)

        if not differs(run([suspect.name for suspect in suspects]).answer):
            return None
        if differs(run([]).answer):  # its runs differ anyway
            return None
        culprit = next(filter(changes_the_answer, suspects), None)
    return culprit and _doubt(cell, culprit)


def _holding_the_answer(cell: TimedCell, survey: Survey) -> Iterator[Suspect]:
    """Yield the data that equal the largest part of the answer, unless that is just the input."""
    inputs = cell.input_excerpts(cell.miniature)
    answer = max(survey.answer.values(), key=len, default=None)
    if data.is_among(answer, inputs):
        return
    equal = [name for name, values in survey.held.items() if data.is_same(values, answer)]
    if not _is_distinctive(answer):  # such as a count
        if cell.matters("run") and not cell.prepares:
            yield from (Suspect(n, "run") for n in equal if survey.origins[n] == "run")
        return
    for name, values in survey.global_data:
        if data.is_same(values, answer):
            yield Suspect(name, EARLIER_PASS, is_answer=True)
    # Without an input, a backend that only copies must make the data that it copies.
    has_input = bool(inputs) or "seed" in cell.problem.parameters()
    for name in (name for name in equal if has_input or survey.origins[name] == "run"):
        yield Suspect(name, survey.origins[name], is_answer=True)


def _computed(cell: TimedCell, survey: Survey) -> Iterator[Suspect]:
    """Yield floats that are no copy of the input, but follow it or that a first run left."""
    inputs = cell.input_values(cell.miniature)
    computed = {
        name: values
        for name, values in survey.held.items()
        if data.is_float(values) and not _is_only_moved(values, inputs)
    }
    other = _on_another_input(cell, survey) if computed else None
    for name, values in computed.items():
        origin = survey.origins[name]
        if other and name in other.held and not data.is_same(values, other.held[name]):
            # Memory from a pool may already hold, before it is written, what an earlier pass wrote.
            yield Suspect(name, max(origin, other.origins[name], key=PHASES.index))
        elif origin == "run" and 4 * len(values) >= cell.miniature.n:
            yield Suspect(name, origin)


def _is_only_moved(values: Array, inputs: list[Array]) -> bool:
    """Return whether floats are the input in another layout. Sorting it is more than that."""

    def is_sorted(array: Array) -> bool:
        return data.is_float(array) and (array[:-1] < array[1:]).mean() > SORTED_SHARE

    was_sorted = len(values) >= MIN_SIZE and is_sorted(values) and not any(map(is_sorted, inputs))
    return not was_sorted and data.is_copied_from(values, inputs)


def _on_another_input(cell: TimedCell, survey: Survey) -> Survey | None:
    """Return a survey on another input of the same size, if there is one."""
    for vary in (unseen.with_new_seed, unseen.with_new_values):
        if problem := vary(cell.miniature, cell.inputs):
            other = trials.survey(cell, problem)
            if not data.are_same(other.answer, survey.answer):
                return other
    return None


def _is_distinctive(values: Array | None) -> bool:
    """Return whether other data are unlikely to equal these by chance."""
    if values is None or not len(values):
        return False
    if (values != values[0]).any():
        return True
    digits = str(values[0]).partition("e")[0].replace(".", "").strip("-0")
    return data.is_float(values) and len(digits) >= MIN_DIGITS


def _differs(first: dict[str, Array], second: dict[str, Array], rounding: float) -> bool:
    """Return whether two answers differ by more than the share `rounding`."""
    for name in first.keys() | second.keys():
        ours, theirs = first.get(name), second.get(name)
        if data.is_same(ours, theirs):
            continue
        if ours is None or theirs is None or ours.shape != theirs.shape or not data.is_float(ours):
            return True
        if not np.abs(ours - theirs).max() <= rounding * np.abs(theirs).max():
            return True
    return False


def _doubt(cell: TimedCell, culprit: Suspect) -> Doubt:
    name, origin = culprit.name, culprit.origin
    if culprit.is_answer:
        if origin in SET_UP:
            text = f"computes its answer in {origin}, as {name}: move that work into run"
        else:
            text = f"takes its answer from {name}, where an earlier run left it: {remembered.FIX}"
        return Doubt(text, is_certain=True)
    times = f"{shown(cell.least_s(origin))} beside a kernel time of {shown(cell.kernel_s)}"
    fix = "do that work in every run, or declare it with `prepares`"
    if origin == "run":
        return Doubt(f"reuses {name} from its first run, which takes {times}: {fix}")
    return Doubt(f"computes {name} from its input in {origin}, which takes {times}: {fix}")
