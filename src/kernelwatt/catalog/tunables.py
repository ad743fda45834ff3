"""A backend's tunables, and the combinations of their values (its variants) that it allows."""

import ast
import json
import math
from collections.abc import Collection, Iterator, Mapping
from functools import cache
from itertools import product
from types import CodeType
from typing import Any, NamedTuple

from kernelwatt.api.errors import BadInput, quote, unknown
from kernelwatt.records.search import Variant

MAX_COMBINATIONS = 10**6
"""A search lists every combination, to find those that the restrictions allow."""
_FUNCTIONS: dict[str, Any] = {"abs": abs, "max": max, "min": min}
_SYNTAX = (
    *(ast.Expression, ast.BoolOp, ast.BinOp, ast.UnaryOp, ast.Compare, ast.IfExp, ast.Call),
    *(ast.Name, ast.Constant, ast.Tuple, ast.List, ast.Load),
    *(ast.boolop, ast.operator, ast.unaryop, ast.cmpop),
)


class Space(NamedTuple):
    """The values of each tunable by name, and the conditions that a variant must meet."""

    values: Mapping[str, list[Any]] = {}
    restrictions: tuple[str, ...] = ()
    """Python expressions such as "tile * unroll <= 64"."""

    @property
    def default(self) -> Variant:
        """The variant that has the first value of each tunable."""
        return {name: values[0] for name, values in self.values.items()}

    @property
    def size(self) -> int:
        """The number of combinations, including those that the restrictions rule out."""
        return math.prod(map(len, self.values.values()))

    def variant(self, axis: str) -> Variant:
        """Return the variant for a value of `Axes.tunables`."""
        return {**self.default, **json.loads(axis or "{}")}

    def variants(self, variables: Mapping[str, Any]) -> Iterator[Variant]:
        """Yield the variants that are allowed for a problem, given its `problem_variables`."""
        for values in product(*self.values.values()):
            variant = dict(zip(self.values, values, strict=True))
            if not self.skip_reason(variant, variables):
                yield variant

    def with_default_first(self, default: Variant, variables: Mapping[str, Any]) -> list[Variant]:
        """Return the allowed variants. An allowed `default` leads, even if it is not listed."""
        others = [variant for variant in self.variants(variables) if variant != default]
        return others if self.skip_reason(default, variables) else [default, *others]

    def skip_reason(self, variant: Variant, variables: Mapping[str, Any]) -> str:
        """Return which restriction rules the variant out, or "".

        Raises:
            BadInput: A restriction cannot be evaluated.
        """
        for text in self.restrictions:
            try:
                is_met = eval(
                    _compiled(text), {"__builtins__": _FUNCTIONS}, {**variables, **variant}
                )
            except ZeroDivisionError:  # as in "n % tile == 0" if the tile is 0
                is_met = False
            except Exception as error:
                cause = f"{type(error).__name__}: {error}"
                raise BadInput(
                    f"the restriction {quote(text)} fails at {variant}: {cause}"
                ) from None
            if not is_met:
                return f"ruled out by the restriction {text}"
        return ""

    def check_names(self, params: Collection[str]) -> None:
        """Raise BadInput if a restriction is malformed, or uses a name that it is not given."""
        known = [*self.values, "n", "precision", *params]
        for text in self.restrictions:
            for name in _compiled(text).co_names:
                if name not in (*known, *_FUNCTIONS):
                    raise BadInput(f"the restriction {quote(text)}: {unknown('name', name, known)}")


def problem_variables(n: int, precision: str, params: Mapping[str, Any]) -> dict[str, Any]:
    """Return the variables that a restriction may use besides the tunables, by name."""
    return {**params, "n": n, "precision": precision}


def typed(text: str) -> Any:
    """Return a program's value as a number if that prints as the same text: 16, but not 016."""
    try:
        number = json.loads(text)
    except (ValueError, RecursionError):
        return text
    is_number = type(number) is int or (type(number) is float and math.isfinite(number))
    return number if is_number and str(number) == text else text


@cache
def _compiled(text: str) -> CodeType:
    try:
        tree = ast.parse(text.strip(), mode="eval")
        if all(isinstance(node, _SYNTAX) for node in ast.walk(tree)):
            return compile(tree, "restriction", "eval")
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        pass
    advice = 'write a condition such as "tile * unroll <= 64 and n % tile == 0"'
    raise BadInput(f"cannot read the restriction {quote(text)}: {advice}")
