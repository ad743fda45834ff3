"""Make the `Problem` class of a program, so that it is planned like any other workload."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

from kernelwatt.api.errors import BadInput
from kernelwatt.api.precisions import PRECISIONS
from kernelwatt.api.problem import Parameter, Problem, TextParameter, Verdict
from kernelwatt.catalog.programs import placeholders, work
from kernelwatt.catalog.programs.definition import NATIVE, ParamValue, ProgramDefinition


@dataclass(frozen=True, init=False)
class ProgramProblem(Problem):
    """A size, a precision and parameter values for a program.

    The parameters are attributes, but not dataclass fields, so one may be named `class`.
    """

    _definition: ClassVar[ProgramDefinition]
    _parameters: ClassVar[dict[str, Parameter | TextParameter]]
    dtype: ClassVar[Any] = None  # a program has no NumPy type, and may have such a parameter

    _values: tuple[tuple[str, ParamValue], ...]

    def __init__(self, n: int, precision: str, /, **given: ParamValue) -> None:
        if precision != NATIVE and not self._definition["precisions"]:
            advice = f"add 'precisions: {precision}' to it, or use {{precision}} in its commands"
            raise BadInput(f"the program {self._definition['name']} states no precision: {advice}")
        values = self._definition["params"] | given
        vars(self).update(values, n=n, precision=precision, _values=tuple(values.items()))
        self.work  # noqa: B018 (raises BadInput if it cannot be computed)

    @classmethod
    def parameters(cls) -> dict[str, Parameter | TextParameter]:
        return cls._parameters

    @cached_property
    def work(self) -> int:
        numbers = {name: value for name, value in self._values if not isinstance(value, str)}
        return work.evaluate(self._definition["work"], {"n": self.n} | numbers)

    def _skip_reason(self, backend: str) -> str:
        used = placeholders.used_by(self._definition["backends"][backend])
        if len(self._definition["precisions"]) > 1 and "precision" not in used:
            return f"{backend} does not use {{precision}}, so it cannot be set to {self.precision}"
        return ""

    def check(self, result: Any) -> Verdict:
        raise NotImplementedError("a program's process checks its output")


RESERVED_NAMES = frozenset({*placeholders.BUILT_IN, *dir(ProgramProblem), "unit"} - {"dtype"})
"""The names that a parameter cannot have."""


def problem_class(
    definition: ProgramDefinition, parameters: dict[str, TextParameter]
) -> type[Problem]:
    """Return the problem class of a program. `parameters` says how to read a study's values."""
    members = {
        "unit": definition["unit"],
        # Without a stated precision, the others are listed so that `__init__` can explain.
        "precisions": tuple(definition["precisions"] or (NATIVE, *PRECISIONS)),
        "_definition": definition,
        "_parameters": parameters,
    }
    return type(definition["name"], (ProgramProblem,), members)
