"""Adapt the audit to a function, whose set-up is kernelwatt's and whose state is the user's."""

import random
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, cast

from kernelwatt.api.backend import Backend
from kernelwatt.api.problem import Problem
from kernelwatt.bench.answers import Answer
from kernelwatt.bench.arrays import owner_of, shares_memory
from kernelwatt.bench.backend import FunctionBackend
from kernelwatt.bench.code import Code
from kernelwatt.bench.problem import FunctionProblem
from kernelwatt.bench.runtime import SharedProcess
from kernelwatt.measure.audit import data, probes, remembered, unseen
from kernelwatt.measure.audit.cell import Doubt, TimedCell, Times
from kernelwatt.measure.passes import Pass


class State:
    """The numbers and arrays in a function's closure, globals, attributes and caches."""

    def __init__(self, function: object) -> None:
        self._function = function
        self._users = {id(own): own for own in (owner_of(item.value) for item in self._held())}

    def added(self) -> list[data.Held]:
        """Return the data that the function has stored since. All others are the user's own."""
        return [item for item in self._held() if id(owner_of(item.value)) not in self._users]

    def _held(self) -> list[data.Held]:
        variables = Code(self._function).variables
        return [item for name, value in variables for item in data.in_value(value, name)]


@dataclass
class FunctionCell(TimedCell):
    """A function that passed its checks."""

    state: State

    is_given_its_input = True

    @cached_property
    def miniature(self) -> Problem:
        """The problem's miniature, with an input that no cache can hold."""
        small = cast(FunctionProblem, self.problem).miniature()
        seed = random.SystemRandom().randrange(2, 2**30)
        return unseen.make_inputs(replace(small, seed=seed), self.inputs)

    def matters(self, phase: str) -> bool:
        return phase == "run" and super().matters(phase)  # no other phase runs the user's code

    def can_afford(self, passes: int, problem: Problem) -> bool:
        """Return True. An earlier call may have filled a cache, so that nothing looked suspect."""
        return True

    def fixed_part(self, costs: Times, measure: Any) -> Times:
        """Excuse none of a slow run as compiling, since the function has run on these shapes.

        JAX also compiles for shapes that depend on the data, and so may code that gets only sizes.
        """
        workload = cast(FunctionProblem, self.problem).workload
        if workload.takes_any_size or cast(SharedProcess, self.device).uses_jax:
            return super().fixed_part(costs, measure)
        return {phase: 0 if phase == "run" else seconds for phase, seconds in costs.items()}

    def global_data(self, backend: Backend[Any]) -> list[data.Held]:
        return self.state.added()


def remembers_arrays(cell: TimedCell) -> Doubt | None:
    """Put new values into the same arrays, and check the answer if it may hold old values.

    That catches a cache that goes by the arrays' `id` or address. It also catches a function that
    writes only a part of an array that it reuses, in which the reference left the right answer.
    """
    for vary in (unseen.with_new_seed, unseen.with_new_values):
        if not (new := vary(cell.miniature, cell.inputs)):
            continue
        once = Pass(cell.backend, cell.miniature, cell.device)
        once.run_poisoned()
        backend = cast(FunctionBackend, once.backend)
        before, earlier = Answer(once.download()), backend.answer
        backend.refill(cast(FunctionProblem, new))
        once.poison()
        once.run()
        result = once.download()
        reuses_array = shares_memory(earlier, backend.answer)
        reuses_array &= not shares_memory(backend.arguments, backend.answer)
        del backend, earlier
        once.free()
        now = Answer(result)
        is_same = data.are_same(before, now) and before.others == now.others
        if not (is_same or reuses_array):
            return None
        if not (faults := new.check(result).faults):
            continue
        if is_same:
            text = "returns its earlier answer when its arguments have new values"
            return Doubt(f"{text}: {remembered.FIX}", is_certain=True)
        text = "returns the same array every time, and for new arguments it is wrong"
        return Doubt(f"{text} ({faults[0]}): write all of it in every call")
    return None


PROBES = remembers_arrays, *probes.PROBES
