"""`Function`, and the names of the functions that `bench` is given."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from kernelwatt.api.errors import BadInput, quote
from kernelwatt.catalog.declared_tunables import restrictions_in
from kernelwatt.catalog.tunables import Space
from kernelwatt.config import parsers
from kernelwatt.records.search import Variant

LIBRARIES = ("numpy", "cupy", "torch", "jax")


@dataclass(frozen=True)
class Function:
    """A function for `bench`, with the kind of arrays that it takes.

    Args:
        f: Any callable that takes the arguments from `inputs`, and returns its answer.
        arrays: "numpy", "cupy", "torch" or "jax". Each array from `inputs` is copied to that
            library before the timer starts. PyTorch and JAX use the GPU if they have one.
        tunables: Keyword arguments for `f`, each with a list of values. The first is the default.
        restrictions: Conditions that the tunables must meet, such as "tile * unroll <= 64".
        note: A remark for the report, such as a change of algorithm.

    Raises:
        BadInput: An argument is not of that form.

    Example:
        kw.Function(lambda x: (x * x).sum(), arrays="cupy")
    """

    f: Callable[..., Any]
    _: KW_ONLY
    arrays: str = "numpy"
    tunables: Mapping[str, Any] = field(default_factory=dict)
    restrictions: Sequence[str] = ()
    note: str = ""

    def __post_init__(self) -> None:
        f: object = self.f
        if not callable(f):
            raise BadInput(f"expected a function, not {type(f).__name__}: pass it uncalled")
        library = str(getattr(self.arrays, "__name__", self.arrays))  # the module itself will do
        object.__setattr__(self, "arrays", parsers.choice(library, "kind of arrays", LIBRARIES))
        object.__setattr__(self, "tunables", _tunables(self.tunables))
        object.__setattr__(self, "note", str(self.note))
        try:
            object.__setattr__(self, "restrictions", restrictions_in(self.restrictions))
        except BadInput as error:
            raise BadInput(f"restrictions: {error}") from None


def space_of(function: Function) -> Space:
    """Return the function's tunables and restrictions."""
    return Space(function.tunables, tuple(function.restrictions))


def with_values(function: Function, variant: Variant) -> Callable[..., Any]:
    """Return the callable to time, which has these values for its tunables."""
    return partial(function.f, **variant) if variant else function.f


def as_function(given: Any) -> Function:
    """Return a `Function` as it is, and any other callable as one that takes NumPy's arrays."""
    return given if isinstance(given, Function) else Function(given)


def by_name(functions: Any) -> dict[str, Function]:
    """Read the first argument of `bench`: a dictionary of functions, a list of them, or one."""
    if not isinstance(functions, Mapping):
        functions = _named(functions if isinstance(functions, list | tuple) else [functions])
    if not functions:
        raise BadInput('there is no function to measure: pass some, as in {"numpy": smooth}')
    found = {}
    for name, given in functions.items():
        try:
            found[printable(name)] = as_function(given)
        except BadInput as error:
            raise BadInput(f"the function {quote(str(name))}: {error}") from None
    return found


def printable(name: object) -> str:
    """Return a name for a record, or raise BadInput if it is not one line of text."""
    if not (isinstance(name, str) and name.strip() and name.isprintable()):
        raise BadInput(f"a name must be one line of text, not {name!r}")
    return str(name)


def plain_value(value: object) -> Any:
    """Return a parameter's or tunable's value in Python's own types, which a record can hold."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, tuple | list):
        return tuple(map(plain_value, value))
    if isinstance(value, str | int | None) or (isinstance(value, float) and math.isfinite(value)):
        return value
    raise BadInput(f"{quote(repr(value))} is not a finite number, a string or a tuple of those")


def listed(given: Any) -> list[Any]:
    """Return the items of a list, range or array. Any other value is a list of one item."""
    is_one = isinstance(given, str | Mapping | type) or getattr(given, "ndim", None) == 0
    if is_one or not isinstance(given, Iterable):
        return [given]
    if not (items := list(islice(given, parsers.MAX_CELLS + 1))):
        raise BadInput("the list is empty")
    return items


def _tunables(given: object) -> dict[str, list[Any]]:
    if not (isinstance(given, Mapping) and all(str(name).isidentifier() for name in given)):
        raise BadInput('tunables: give the values of keyword arguments, as in {"tile": [16, 32]}')
    try:
        return {
            name: list(dict.fromkeys(map(plain_value, listed(values))))
            for name, values in given.items()
        }
    except BadInput as error:
        raise BadInput(f"tunables: {error}") from None


def _named(functions: Iterable[Any]) -> dict[str, Any]:
    """Name each function by its own name, with a number if an earlier one has the same."""
    found: dict[str, Any] = {}
    for given in functions:
        f = given.f if isinstance(given, Function) else given
        f = f.func if isinstance(f, partial) else f
        name = first = str(getattr(f, "__name__", type(f).__name__)).strip("<>")
        count = 1
        while name in found:
            name = f"{first} {(count := count + 1)}"
        found[name] = given
    return found
