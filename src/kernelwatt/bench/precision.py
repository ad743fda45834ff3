"""Find the precision that a problem's data really have, since `inputs` need not use `dtype`."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from kernelwatt.api.errors import BadInput
from kernelwatt.api.precisions import is_bfloat16, kind_of
from kernelwatt.bench import arrays
from kernelwatt.bench.problem import FunctionProblem


def of_data(
    problem: FunctionProblem, answer: Callable[[], Iterable[Any]], is_required: bool, is_used: bool
) -> str:
    """Return the precision to record, such as "f64" or, for 64-bit integers, "i64".

    The arguments' floating-point arrays decide. Without any, their floating-point scalars do, then
    the floats in the answer, and then the integers.

    Args:
        problem: The problem, with the precision that `inputs` is asked for.
        answer: Returns the parts of the reference's answer.
        is_required: Whether the user named that precision.
        is_used: Whether `inputs` takes `dtype`.

    Raises:
        BadInput: The data do not have the precision that the user named.
    """
    given = arrays_in(problem.arguments)
    asked = "u8" if problem.asked == "bit" else problem.asked
    found = _floats([array for array in given if array.size > 1]) or _floats(given)
    if not found or "f" not in asked:
        parts = list(answer())
        found = _names(given) if "f" not in asked else _floats(parts)
        found = found or _names([*given, *parts])
    if not found or (asked in found and (is_required or is_used)):
        return problem.asked
    if is_required:
        fix = "make inputs use its argument `dtype`, or leave `precisions` out"
        raise BadInput(f"precisions has {problem.asked}, but the data are {found[0]}: {fix}")
    return found[0]


def arrays_in(arguments: Any) -> list[Any]:
    """Return arrays that have the types and sizes of the data in the arguments."""
    return [array for leaf in arrays.leaves(arguments) for array in _as_arrays(leaf)]


def _as_arrays(value: Any) -> list[Any]:
    if isinstance(value, np.dtype) or (isinstance(value, type) and issubclass(value, np.number)):
        return [np.empty(0, value)]
    if isinstance(value, np.ndarray | np.generic | list | tuple):
        return [np.asarray(value)]
    # A sparse matrix or a pandas Series has a `dtype`, and a DataFrame has `dtypes`.
    types = [value.dtype] if hasattr(value, "dtype") else list(getattr(value, "dtypes", []))
    elements = getattr(value, "size", 2)
    size = elements // max(len(types), 1) if isinstance(elements, int) else 2  # of each column
    types = [own if isinstance(own, np.dtype) else object for own in types]
    return [np.broadcast_to(np.empty((), own), size) for own in types]


def _floats(found: list[Any]) -> list[str]:
    return _names([array for array in found if kind_of(array) in "fc"])


def _names(found: list[Any]) -> list[str]:
    """Return the precision of each array of numbers, starting with the largest array's."""
    numbers = (array for array in found if kind_of(array) in "biufc")
    return list(map(_name, sorted(numbers, key=lambda array: -array.size)))


def _name(array: Any) -> str:
    if is_bfloat16(array):
        return "bf16"
    kind, bits = array.dtype.kind, 8 * array.dtype.itemsize
    return {"b": "bool", "c": f"f{bits // 2}"}.get(kind, f"{kind}{bits}")
