"""Expand one call of `bench` into its cells, and measure them one after another."""

import sys
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import product
from time import monotonic
from typing import Any

from kernelwatt.api.errors import BadInput
from kernelwatt.api.precisions import PRECISIONS
from kernelwatt.api.reference import with_inputs
from kernelwatt.bench import arrays, precision, process
from kernelwatt.bench.function import LIBRARIES
from kernelwatt.bench.measured import MeasuredFunction
from kernelwatt.bench.options import GIVEN_NAMES, Options
from kernelwatt.bench.problem import FunctionProblem, Workload, declared
from kernelwatt.bench.records import Cell, Recorder
from kernelwatt.bench.tuning import FunctionSearch
from kernelwatt.measure import energy
from kernelwatt.measure.outcomes import is_out_of_memory
from kernelwatt.measure.power.settings import WINDOW_S
from kernelwatt.records.kinds import CELL, ENERGY
from kernelwatt.records.schema import Outcome, Record
from kernelwatt.runtimes.host import cpu

_OK = Outcome(status="ok", reason="")


class Schedule:
    """The cells of one call of `bench`. The constructor finds mistakes in `inputs` and `work`."""

    def __init__(
        self,
        functions: list[MeasuredFunction],
        reference: MeasuredFunction,
        workload: Workload,
        options: Options,
        recorder: Recorder,
    ) -> None:
        self._functions, self._reference, self._recorder = functions, reference, recorder
        self._workload, self._options = workload, options
        self._smallest: list[FunctionProblem] = []
        """The first problem of each precision and set of parameters."""
        for asked, params in product(options.precisions or PRECISIONS[:1], options.params):
            problem = self._first_problem(asked, params)
            # Only the problem that is measured first keeps its data.
            self._smallest.append(replace(problem) if self._smallest else problem)
            for n in options.sizes or [problem.n]:
                _check_work(replace(problem, n=n))
        self._last_solved: tuple[FunctionProblem | None, Outcome] = None, _OK
        """The last problem that the reference was called for, and what came of that."""

    def records(self) -> Iterator[Record]:
        """Yield the record of each cell, and then that of each energy, which heats the device."""
        metered: dict[object, Cell] = {}
        for cell in self._cells():
            if self._is_searched(cell):
                if cell.protocol_name == self._options.protocols[0]:  # one search serves them all
                    steps = self._attempt, self._measure
                    yield from FunctionSearch(cell, self._options, self._recorder, *steps).records()
                continue
            yield (record := self._measure(cell))
            if record["status"] == "ok" and cell.problem.n in self._options.energy:
                which = cell.function.name, repr(cell.function.variant)
                key = *which, cell.threads, cell.problem.n, cell.problem.asked
                without_data = replace(cell.problem)
                metered[key, repr(cell.problem.params)] = cell._replace(problem=without_data)
        problem = None
        for cell in metered.values():
            problem = problem if problem == cell.problem else replace(cell.problem)
            how = ENERGY.protocols[0], WINDOW_S
            yield self._measure(Cell(ENERGY, cell.function, problem, cell.threads, *how))

    def _is_searched(self, cell: Cell) -> bool:
        """Return whether a cell's variants are searched. If not, only its default is timed."""
        options, device = self._options, cell.function.device
        if cell.function.name not in options.spaces or self._placement_skip_reason(cell):
            return False
        if options.tune == "energy" and (reason := energy.missing_meter(device)):
            warnings.warn(f"no search for energy on {device.name}: {reason}", stacklevel=4)
            return False
        return True

    def _first_problem(self, asked: str, params: dict[str, Any]) -> FunctionProblem:
        """Return the problem of the smallest size, with the precision that its data have."""
        workload, sizes = self._workload, self._options.sizes
        taken = declared("inputs", workload.inputs, [*GIVEN_NAMES, *params])
        if "n" in taken and not sizes:
            raise BadInput("sizes is missing: add it, as in sizes=[1e4, 1e6]")
        if "n" not in taken and sizes[1:]:
            raise BadInput("inputs does not take n, so all sizes would get the same data: give one")
        workload.sizes = workload.sizes or [1]
        problem = FunctionProblem(
            workload.sizes[0], asked, workload=workload, params=params, asked=asked
        )
        try:
            given = arrays.leaves(problem.arguments)
        except BadInput:
            raise
        except Exception as error:
            if is_out_of_memory(error):
                return problem
            raise BadInput(f"inputs failed: {process.describe(error)}") from error
        if not sizes:
            n = max([1, *(array.size for array in precision.arrays_in(given))])
            workload.sizes = [*workload.sizes, n]
            problem = _changed(problem, n=n)
        are_scalars = all(isinstance(leaf, int | float | str) for leaf in given)
        workload.takes_any_size = "n" in taken and are_scalars

        def answer() -> list[Any]:
            is_solved = self._solve(problem) is _OK
            return list(problem.expected().values()) if is_solved else []

        found = precision.of_data(problem, answer, bool(self._options.precisions), "dtype" in taken)
        return _changed(problem, precision=found)

    def _cells(self) -> Iterator[Cell]:
        options = self._options
        variants = {
            (own.name, repr(variant.variant)): variant
            for own in self._functions
            for variant in map(own.with_tunables, options.variants.get(own.name, [{}]))
        }
        while self._smallest:
            problem = self._smallest.pop(0)
            for n in options.sizes or [problem.n]:
                problem = problem if problem.n == n else replace(problem, n=n)
                for protocol, function in product(options.protocols, variants.values()):
                    counts = options.threads if function.device.kind == "cpu" else []
                    for threads in counts or (None,):
                        yield Cell(CELL, function, problem, threads, protocol, options.budget_s)

    def _measure(self, cell: Cell) -> Record:
        function, problem = cell.function, cell.problem
        reason = self._placement_skip_reason(cell)
        if reason := reason or function.space.skip_reason(function.variant, problem.variables):
            return self._recorder.record(cell, Outcome(status="skipped", reason=reason), 0)
        measure = function.time if cell.kind == CELL else function.meter
        limits = cell.protocol, cell.threads, self._options.timeout_s
        outcome, wall_s = self._attempt(cell, partial(measure, problem, *limits))
        return self._recorder.record(cell, outcome, wall_s)

    def _attempt(self, cell: Cell, measure: Callable[[], Outcome]) -> tuple[Outcome, float]:
        """Measure the cell, once the machine is free and the reference has answered.

        Return the outcome, and the seconds that it took without the wait for the machine.
        """
        function = cell.function
        gpus = [function.device.uuid] if function.device.uuid and cell.kind == CELL else []
        with process.machine_locked(gpus):
            start_s = monotonic()
            if self._last_solved[0] is not cell.problem:
                self._last_solved = None, _OK  # frees the previous problem's data
                self._last_solved = cell.problem, self._solve(cell.problem)
            if (outcome := self._last_solved[1]) is _OK:
                outcome = process.guarded(measure)
            elif function is not self._reference and "arguments" in vars(cell.problem):
                outcome = self._unchecked(outcome)
        if outcome["status"] == "failed" and function.function.arrays == "numpy":
            outcome = self._with_hint(outcome)
        return outcome, monotonic() - start_s

    def _solve(self, problem: FunctionProblem) -> Outcome:
        """Make the arguments and the reference's answer. Return `_OK`, or why that failed."""

        def solve() -> Outcome:
            with process.time_limit(self._options.timeout_s):
                problem.expected()
            return _OK

        outcome = process.guarded(solve)
        if "arguments" not in vars(problem):
            return {**outcome, "reason": f"inputs failed: {outcome['reason']}"}
        return outcome

    def _unchecked(self, failure: Outcome) -> Outcome:
        """Return the outcome of a function for which the reference gave no answer."""
        reference = self._reference
        cause = f"the reference {reference.name!r} gave no answer to check it with"
        reason = f"{cause}; choose another with reference=. {failure['reason']}"
        is_skipped = reference.device.absent or failure["status"] == "skipped"
        return Outcome(status="skipped" if is_skipped else "failed", reason=reason)

    def _with_hint(self, failure: Outcome) -> Outcome:
        """Add a likely cause of a NumPy function's failure, if `inputs` gave other arrays."""
        for library in (own for own in LIBRARIES[1:] if own in self._workload.libraries):
            fix = f'for those of inputs, use kw.Function(f, arrays="{library}")'
            return {
                **failure,
                "reason": f"it was given NumPy's arrays ({fix}). {failure['reason']}",
            }
        return failure

    def _placement_skip_reason(self, cell: Cell) -> str:
        device, limits = cell.function.device, self._options.max_n
        max_n = limits.get(cell.function.name, limits.get(device.kind))
        if device.absent:
            return device.absent
        if max_n and cell.problem.n > max_n:
            return f"n is above its max_n of {max_n}"
        if cell.threads and cell.threads > (cores := cpu.usable_cores()):
            return f"{cell.threads} threads need {cell.threads} cores, and there are {cores}"
        numba = sys.modules.get("numba") if "numba" in cell.function.code.packages else None
        if cell.threads and numba and cell.threads > (most := numba.config.NUMBA_NUM_THREADS):
            return f"Numba was started with NUMBA_NUM_THREADS={most}, and cannot have more threads"
        return energy.missing_meter(device) if cell.kind == ENERGY else ""


def _changed(problem: FunctionProblem, **changes: Any) -> FunctionProblem:
    """Return the problem with other fields, but the same arguments."""
    return with_inputs(replace(problem, **changes), {"arguments": problem.arguments})


def _check_work(problem: FunctionProblem) -> None:
    try:
        _ = problem.work, problem.stated_demand
    except BadInput:
        raise
    except Exception as error:
        raise BadInput(f"work or demand failed: {process.describe(error)}") from error
