"""Compute a program's `work`: an arithmetic formula of n and its parameters."""

import ast
import math
import operator
from collections.abc import Callable, Collection, Mapping
from functools import cache
from typing import Any

from kernelwatt.api.errors import BadInput, quote, unknown

MAX_LENGTH = 200
MAX_WORK = 2**100


def _power(base: float, exponent: float) -> Any:
    math.pow(base, exponent)  # raises an error before a huge integer takes for ever
    return base**exponent


_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: _power,
    ast.USub: operator.neg,
}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "ceil": math.ceil,
    "floor": math.floor,
    "log2": math.log2,
    "max": max,
    "min": min,
    "sqrt": math.sqrt,
}

Formula = Callable[[Mapping[str, Any]], Any]


def validate(text: str, known: Collection[str]) -> str:
    """Return the text if it is a formula of the `known` names, and otherwise raise BadInput."""
    _parsed(text, tuple(known))
    return text


def evaluate(text: str, values: Mapping[str, float]) -> int:
    """Return the formula's value, rounded. Raise BadInput unless that is 1 or more."""
    try:
        work = round(_parsed(text, tuple(values))(values))
    except (ArithmeticError, TypeError, ValueError) as error:
        cause = f"cannot be computed ({error})"
    else:
        if 1 <= work <= MAX_WORK:
            return int(work)
        cause = "must come to a number from 1 to 2^100"
    given = ", ".join(f"{name} = {value}" for name, value in values.items())
    raise BadInput(f"with {given}, the work {quote(text)} {cause}")


@cache
def _parsed(text: str, known: tuple[str, ...]) -> Formula:
    forms = f"+ - * / // % ^, brackets and {', '.join(_FUNCTIONS)}"
    refusal = BadInput(f"{quote(text)} is not a formula: write it like 2 * n^3, with {forms}")

    def formula(node: ast.expr) -> Formula:
        match node:
            case ast.Constant(value) if type(value) in (int, float):
                return lambda _: value
            case ast.Name(name):
                if name not in known:
                    raise unknown("number", name, known)
                return operator.itemgetter(name)
            case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
                function, operands = _OPERATORS[type(op)], [left, right]
            case ast.UnaryOp(sign, operand) if type(sign) in _OPERATORS:
                function, operands = _OPERATORS[type(sign)], [operand]
            case ast.Call(ast.Name(called), operands, []) if called in _FUNCTIONS:
                function = _FUNCTIONS[called]
            case _:
                raise refusal
        parts = list(map(formula, operands))
        return lambda values: function(*(part(values) for part in parts))

    if len(text) > MAX_LENGTH:
        raise BadInput(f"the formula is longer than {MAX_LENGTH} characters")
    source = " ".join(text.casefold().replace("^", "**").replace("×", "*").split())
    try:
        tree = ast.parse(source, mode="eval")
    except (SyntaxError, ValueError):
        raise refusal from None
    return formula(tree.body)
