"""Read the `tunables` and `restrictions` of a backend's class, without importing its file."""

import keyword
import math
import re
from collections.abc import Mapping
from itertools import islice
from typing import Any

from kernelwatt.api.backend import Backend
from kernelwatt.api.errors import BadInput, quote
from kernelwatt.catalog.declarations import Attribute
from kernelwatt.catalog.tunables import MAX_COMBINATIONS, Space
from kernelwatt.records.search import Variant

_BUILT_INS = dict, float, int, list, max, min, pow, range, reversed, round, sorted, str, tuple
_TAKEN = {*dir(Backend), *Backend.__annotations__, "problem", "device", "n", "precision", "real"}
_UNSAFE_IN_MACRO = re.compile(r"""[$`"\\,\x00-\x1f]""")
"""nvcc passes its options through a shell, and splits them at commas."""


def read(attributes: Mapping[str, Attribute]) -> Space:
    """Return the space that a class declares, or raise BadInput with the file and line."""
    if not (stated := attributes.get("tunables")):
        return Space()
    try:
        values = _values(_evaluated(stated.text))
    except BadInput as error:
        raise BadInput(f"{stated.place}: tunables: {error}") from None
    for name in values.keys() & attributes.keys():  # as in a subclass that sets `tile = 32`
        try:
            [default] = _values({name: [_evaluated(attributes[name].text)]})[name]
        except BadInput as error:
            raise BadInput(f"{attributes[name].place}: the default of {name}: {error}") from None
        values[name] = list(dict.fromkeys([default, *values[name]]))
    if not (stated := attributes.get("restrictions")):
        return Space(values)
    try:
        return Space(values, restrictions_in(_evaluated(stated.text)))
    except BadInput as error:
        raise BadInput(f"{stated.place}: restrictions: {error}") from None


def restrictions_in(given: object) -> tuple[str, ...]:
    """Return one condition, or a list of them, as a tuple."""
    texts = [given] if isinstance(given, str) else given
    if not (isinstance(texts, list | tuple) and all(isinstance(text, str) for text in texts)):
        raise BadInput('write a list of conditions in quotes, such as ["tile * unroll <= 64"]')
    return tuple(texts)


def macro_flags(variant: Variant) -> list[str]:
    """Return the compiler's flags for these values, such as -DTILE=16. True is 1, and False 0."""
    for name, value in variant.items():
        if found := _UNSAFE_IN_MACRO.search(str(value)):
            where = f"the tunable {name}'s value {quote(str(value))}"
            raise BadInput(f"{where} cannot be a macro, because of its {found[0]!r}")
    return [f"-D{k.upper()}={int(v) if isinstance(v, bool) else v}" for k, v in variant.items()]


def _evaluated(source: str) -> Any:
    try:
        return eval(source, {"__builtins__": {own.__name__: own for own in _BUILT_INS}})
    except Exception as error:
        advice = "it is read without importing the file, so use only literals and range()"
        raise BadInput(f"{error}: {advice}") from None


def _values(given: object) -> dict[str, list[Any]]:
    example = 'as in {"tile": [16, 8, 32]}'
    if not isinstance(given, dict):
        raise BadInput(f"give each name its values, {example}")
    found: dict[str, list[Any]] = {}
    for name, values in given.items():
        is_name = isinstance(name, str) and re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII)
        if not is_name or keyword.iskeyword(name):
            raise BadInput(f"{name!r} cannot name an attribute: use Latin letters, digits and _")
        if name in _TAKEN or name.casefold() in map(str.casefold, found):
            raise BadInput(f"the name {name} is taken: give this tunable another")
        if not (isinstance(values, list | tuple | range) and values):
            raise BadInput(f"{name} needs a list of values, {example}")
        listed = list(islice(values, MAX_COMBINATIONS + 1))
        if bad := [value for value in listed if not _is_plain(value)]:
            raise BadInput(f"{name} has {bad[0]!r}: a value is a number, a string, True or False")
        found[name] = list(dict.fromkeys(listed))
    return found


def _is_plain(value: object) -> bool:
    return isinstance(value, int | str) or (isinstance(value, float) and math.isfinite(value))
