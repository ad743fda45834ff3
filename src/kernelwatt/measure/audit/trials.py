"""Run a backend as for a sample, and look at or alter the data that its run starts from.

Each function frees its backend before it returns. MPI ranks, and C code with global state, can hold
only one at a time.
"""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from kernelwatt.api.problem import Array, Problem
from kernelwatt.api.runtime import is_writable
from kernelwatt.measure.audit import data
from kernelwatt.measure.audit.answers import local
from kernelwatt.measure.audit.cell import SET_UP, TimedCell
from kernelwatt.measure.passes import Pass

Excerpts = dict[str, Array]


class Survey(NamedTuple):
    """What a backend holds when it has run once, and is ready for its next run."""

    answer: Excerpts
    held: Excerpts
    """The instance's data, without its outputs."""
    origins: dict[str, str]
    """The phase that wrote each of those."""
    global_data: list[tuple[str, Array]]
    """Names and excerpts. The entries of a cache may all have one name."""


def survey(cell: TimedCell, problem: Problem) -> Survey:
    """Take a backend through its first run, and note its data after each phase."""
    one, history = Pass(cell.backend, problem, cell.device), {}
    for phase in SET_UP:
        if phase != "__init__":
            getattr(one.backend, phase)()
        history[phase] = data.excerpts(_held(cell, one), cell.device)
    one.poison()
    answer = _run(cell, one)
    one.prepare_sample()
    held = data.excerpts(_held(cell, one), cell.device)
    origins = {
        name: next((p for p in SET_UP if data.is_same(history[p].get(name), values)), "run")
        for name, values in held.items()
    }
    kept = cell.global_data(one.backend)
    global_data = [(item.name, data.excerpt(item.value, cell.device)) for item in kept]
    one.free()
    return Survey(answer, held, origins, global_data)


class AlteredRun(NamedTuple):
    """What came of a run whose data were altered."""

    answer: Excerpts
    rewritten: set[str]
    """The names of the altered data that the run mostly overwrote, as it does scratch memory."""


@contextmanager
def altered_runs(
    cell: TimedCell, problem: Problem
) -> Iterator[Callable[[Collection[str]], AlteredRun]]:
    """Yield a function that alters the named data, and then runs the backend."""
    one = Pass(cell.backend, problem, cell.device)

    def find(names: Collection[str]) -> list[data.Held]:
        everything = *_held(cell, one), *cell.global_data(one.backend)
        return list({id(item.value): item for item in everything if item.name in names}.values())

    def run(names: Collection[str]) -> AlteredRun:
        one.prepare_sample()
        before = data.excerpts(chosen := find(names), cell.device)
        for item in chosen:
            _alter(cell, item, undo=False)
        altered = data.excerpts(find(names), cell.device)
        try:
            answer = _run(cell, one)
            after = data.excerpts(find(names), cell.device)
        finally:
            for item in chosen:
                _alter(cell, item, undo=True)
        kept = (name for name in before if _is_kept(before[name], altered[name], after.get(name)))
        return AlteredRun(answer, set(names).difference(kept))

    one.run_poisoned()
    one.download()
    try:
        yield run
    finally:
        one.free()


def _is_kept(before: Array, altered: Array, after: Array | None) -> bool:
    """Return whether most of the elements that were altered still are after the run."""
    if after is None or after.shape != altered.shape:
        return False
    return bool(2 * (after == altered)[altered != before].sum() >= (altered != before).sum())


def _held(cell: TimedCell, one: Pass) -> list[data.Held]:
    cell.device.synchronize()
    backend = local(one.backend)
    return data.in_backend(backend, vars(backend).keys() - set(backend.outputs))


def _run(cell: TimedCell, one: Pass) -> Excerpts:
    cell.device.synchronize()
    one.backend.run()
    return cell.excerpts(one.download())


def _alter(cell: TimedCell, item: data.Held, undo: bool) -> None:
    """Halve floats, or flip the lowest bit of integers. Both can be undone exactly."""
    is_float = data.is_float(data.excerpt(item.value, cell.device))
    if is_writable(item.value) or hasattr(item.value, "detach"):
        array = data.on_its_device(item.value, cell.device)
        if is_float:
            array *= 2 if undo else 0.5
        else:
            array ^= True
    elif isinstance(item.container, dict | list):
        item.container[item.key] = item.value if undo else _altered(item.value, is_float)


def _altered(value: Any, is_float: bool) -> Any:
    if isinstance(value, list | tuple):
        return getattr(value, "_make", type(value))(_altered(item, is_float) for item in value)
    return value * 0.5 if is_float else value ^ True
