"""Give the backend inputs that it has never seen, to catch a result kept from an earlier pass."""

import inspect
import multiprocessing
import statistics
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial

from kernelwatt.api.problem import Problem
from kernelwatt.measure.audit import data, memory_costs, unseen
from kernelwatt.measure.audit.cell import Doubt, TimedCell, Times, shown, tries
from kernelwatt.measure.passes import Pass

SLOWER = 1.5
"""A new input may make a phase this many times as slow, plus the cell's threshold."""
COMPILE_MARGIN = 3
"""Compiling for a new input may take this many times as long as it does for a small problem."""
MANY_SIZES = 8
"""Once this many new sizes have been tried, the quickest of them is ignored."""
MIN_PLAN_S = 1e-3
"""A slow first run may have left a factorisation behind, if it took at least this long."""
FIX = "compute the answer from the input in every run, and keep no results"

Variation = Callable[[Problem, tuple[str, ...]], Problem | None]


def probe(cell: TimedCell) -> Doubt | None:
    """Doubt a backend whose answer ignores a new input, or that is much slower on one.

    A new seed or new values are tried first. They keep the arrays' shapes, so they cause no
    compiling or planning. A new size serves if neither changes the answer.
    """
    cell.inputs = cell.inputs or _inputs_on_a_miss(cell)
    if any(map(cell.was_slow_at_first, cell.first)) or cell.can_afford(1, cell.problem):
        problem, answer = cell.problem, cell.last.answer
    elif cell.can_afford(2, cell.miniature):
        problem, answer = cell.miniature, cell.run_pass(cell.miniature)[1]
    else:
        return None
    compares_times = problem is cell.problem and not cell.has_ranks
    for vary in (unseen.with_new_seed, unseen.with_new_values):
        if not (new := vary(problem, cell.inputs)):
            continue
        times, new_answer = cell.run_pass(new)
        if data.are_same(answer, new_answer):
            if doubt := _stale(cell, problem, new):
                return doubt
            continue
        doubt = _slower_on_new(cell, vary, new, times) if compares_times else None
        if doubt or not _may_keep_work_by_size(cell):
            return doubt
        break
    # A framework's compiled code is kept for each size, and so may be what a backend declares.
    if not compares_times or cell.prepares or cell.device.compiles_for_each_size:
        return None
    if _may_keep_work_by_size(cell) and _compiles_for_each_size(cell):
        return None
    if not (new := (new_sizes := unseen.NewSizes())(problem, cell.inputs)):
        return None
    return _slower_on_new(cell, new_sizes, new, cell.run_pass(new)[0])


def _may_keep_work_by_size(cell: TimedCell) -> bool:
    """Return whether the first run was slow. On a GPU that says little, as libraries load then."""
    is_slow = cell.was_slow_at_first("run") and cell.first["run"] > MIN_PLAN_S
    return is_slow and not cell.device.has_own_memory


def _compiles_for_each_size(cell: TimedCell) -> bool:
    """Return whether a small new size costs about as much as the slow first run did."""
    extra = {"run": cell.first["run"] - cell.median_s("run")}
    fixed = cell.fixed_part(extra, partial(_extra_on_new, cell, unseen.NewSizes()))
    return extra["run"] <= COMPILE_MARGIN * fixed["run"]


def _inputs_on_a_miss(cell: TimedCell) -> tuple[str, ...]:
    """Return the inputs that a pass reads at a new size, for which no result can be on disk."""
    has_inputs = inspect.getmembers(type(cell.problem), lambda m: isinstance(m, cached_property))
    for _ in range(2 if has_inputs and not cell.has_ranks else 0):  # one may be on disk by chance
        if new := unseen.a_little_smaller(cell.miniature):
            cell.run_pass(new)
            if inputs := unseen.inputs_read(new):
                return inputs
    return ()


def _stale(cell: TimedCell, old: Problem, new: Problem) -> Doubt | None:
    """Doubt a backend that gives the very same answer for two inputs, where that is wrong."""
    answers = []
    for problem in (old, new):
        once = Pass(cell.backend, problem, cell.device)
        once.run_poisoned()
        result = once.download()
        answers.append({p.name: data.read(p.value, cell.device) for p in data.in_value(result)})
        is_wrong = problem is new and data.are_same(*answers) and bool(once.judge(result).faults)
        del result
        once.free()
    if not is_wrong or (not cell.is_given_its_input and _may_keep_the_input(cell, old)):
        return None
    text = f"returns the answer of an earlier input when it is given a new one: {FIX}"
    return Doubt(text, is_certain=cell.is_given_its_input or cell.was_slow_at_first("run"))


def _may_keep_the_input(cell: TimedCell, problem: Problem) -> bool:
    """Return whether the backend keeps a copy of this input, or has workers that may have one.

    It may rightly do so, because a problem's fields determine its input.
    """
    inputs = cell.input_values(problem)
    kept = cell.global_data(cell.backend(replace(problem), cell.device))
    excerpts = data.excerpts((item for item in kept if item.size > 1), cell.device).values()
    return bool(multiprocessing.active_children()) or any(
        data.is_float(values) and values.any() and data.is_copied_from(values, inputs)
        for values in excerpts
    )


def _slower_on_new(cell: TimedCell, vary: Variation, new: Problem, times: Times) -> Doubt | None:
    """Compare first passes on new inputs with later passes, until the two agree in every phase.

    `times` are those of the first pass on `new`.
    """
    firsts, laters = [times], [{phase: cell.median_s(phase) for phase in times}]
    honest_s: Times | None = None

    def slow_phases() -> dict[str, tuple[float, float]]:
        found = {}
        for phase in times:
            # A cache on disk may by chance hold one of many new sizes.
            skipped = isinstance(vary, unseen.NewSizes) and len(firsts) >= MANY_SIZES
            first_s = sorted(own[phase] for own in firsts)[skipped]
            later_s = statistics.median_low(own[phase] for own in laters)
            if first_s > SLOWER * later_s + cell.threshold_s + (honest_s or {}).get(phase, 0):
                found[phase] = first_s, later_s
        return found

    for _ in tries():
        if not slow_phases():
            return None
        # Make the input before both passes, as threads that fall asleep meanwhile delay the next.
        if not (following := vary(cell.problem, cell.inputs)):
            break
        seen, new = new, following
        later, seen_answer = cell.run_pass(seen)
        first, new_answer = cell.run_pass(new)
        # A cache with one entry may only now hold the old input's result.
        if seen.n == new.n and data.are_same(seen_answer, new_answer):
            if doubt := _stale(cell, seen, new):
                return doubt
            continue
        firsts.append(first)
        laters.append(later)
        if honest_s is None and (slow := slow_phases()):
            extra = {phase: first_s - later_s for phase, (first_s, later_s) in slow.items()}
            compile_s = cell.fixed_part(extra, partial(_extra_on_new, cell, vary))
            memory_s = _memory_s(cell, new, vary(cell.problem, cell.inputs) or new)
            honest_s = {phase: memory_s + COMPILE_MARGIN * compile_s[phase] for phase in slow}
    for phase, (first_s, later_s) in slow_phases().items() if firsts[1:] else ():
        both = (
            f"{shown(first_s)} in {phase} on an input that it has not seen, then {shown(later_s)}"
        )
        return Doubt(f"takes {both} on the same input again, so it reuses earlier work: {FIX}")
    return None


def _memory_s(cell: TimedCell, seen: Problem, new: Problem) -> float:
    """Estimate the time that the memory for a new input costs.

    The backend may touch new scratch memory, and on the CPU the input may not be in the cache.
    """
    cell.run_pass(seen)  # so that the heap has already grown for any temporaries
    traced, resident = memory_costs.kept_bytes(lambda: cell.run_pass(new))
    kept = traced if new.n == seen.n else max(traced, resident)  # C code keeps scratch by size
    uncached = 0 if cell.device.has_own_memory else cell.input_bytes
    return SLOWER * memory_costs.first_touch_s(kept) + memory_costs.copy_s(uncached, cell.device)


def _extra_on_new(cell: TimedCell, vary: Variation, small: Problem) -> Times:
    """Return how much longer each phase takes on a new input than on the same one again."""
    new = vary(small, cell.inputs) or small
    first, later = cell.run_pass(new)[0], cell.run_pass(new)[0]
    return {phase: first[phase] - later[phase] for phase in first}
