"""Find the numbers and arrays that a backend holds, and read and compare them on any device."""

import functools
import gc
import inspect
import math
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from kernelwatt.api.errors import PLUGINS_PACKAGE
from kernelwatt.api.precisions import is_float_scalar
from kernelwatt.api.problem import Array, Problem
from kernelwatt.api.reference import on_host
from kernelwatt.api.runtime import Runtime, is_writable

MAX_OBJECTS, MAX_ITEMS, MAX_DEPTH = 2000, 64, 5
"""A search ends after this many objects, items of one container, and levels of nesting."""
BLOCKS, BLOCK = 3, 1024
"""An excerpt of a large array has this many blocks of this many elements, from start to end."""
TRIED_VALUES = 8
"""How many of an array's values are looked for in another, to tell whether it is a copy."""
LIST_ITEM_BYTES = 256
"""Converting one number of a Python list takes about as long as copying this many bytes."""

_NUMBERS = int, float, complex, np.number, np.bool_
_CACHED_FUNCTION = type(functools.cache(len))


class Held(NamedTuple):
    """A number, a sequence of numbers or an array, and where it is kept."""

    name: str
    """A name for messages, such as "self.tables['sine']"."""
    value: Any
    container: Any
    """The dictionary, list or tuple that has the value under `key`."""
    key: Any

    @property
    def size(self) -> int:
        """The number of elements."""
        if isinstance(self.value, list | tuple):
            return len(self.value)
        return math.prod(getattr(self.value, "shape", ()))

    @property
    def nbytes(self) -> int:
        """The size in bytes. A list counts as the bytes that would take as long to copy."""
        return int(getattr(self.value, "nbytes", LIST_ITEM_BYTES * self.size))


def is_array(value: object) -> bool:
    """Return whether this is an array of any supported library."""
    if isinstance(value, np.ndarray):
        return value.dtype.kind in "biufcV"
    if hasattr(type(value), "shape") and hasattr(type(value), "block_until_ready"):
        array: Any = value  # JAX's random keys and its donated arrays cannot be read
        return isinstance(array.dtype, np.dtype) and not array.is_deleted()
    return is_writable(value) or (hasattr(type(value), "shape") and hasattr(type(value), "detach"))


def is_own(thing: object, backend: object) -> bool:
    """Return whether a class or function is from a plugin, or from the backend's own module."""
    module = str(getattr(thing, "__module__", ""))
    return module.startswith(f"{PLUGINS_PACKAGE}.") or module == type(backend).__module__


def in_value(value: object, name: str = "the answer") -> list[Held]:
    """Return the data in a value, which may be a nest of containers and objects."""
    return _search([Held(name, value, None, None)])


def in_backend(backend: object, names: Iterable[str] | None = None) -> list[Held]:
    """Return the data in the named attributes of a backend, or by default in all of them."""
    own = vars(backend)
    return _search(Held(f"self.{k}", own[k], own, k) for k in own if names is None or k in names)


def in_globals(backend: Any) -> list[Held]:
    """Return the data that outlive a backend's instance: in its modules and on its problem.

    That includes the attributes of its classes, the closures of its functions, and the entries of
    a `functools.cache`.
    """
    names = (name for name in sys.modules if name.startswith(f"{PLUGINS_PACKAGE}."))
    spaces = [("", vars(sys.modules[name])) for name in {*names, type(backend).__module__}]
    spaces.append(("problem.", vars(backend.problem)))
    roots = (
        Held(prefix + key, value, space, key)
        for prefix, space in spaces
        for key, value in space.items()
        if not key.startswith("__")
    )
    return _search(roots, code_of=backend)


def _search(roots: Iterable[Held], code_of: object = None) -> list[Held]:
    """Search breadth first. With `code_of`, enter only that backend's own classes and objects."""
    found, waiting = [], deque((root, 0) for root in roots)
    seen: dict[int, object] = {}
    while waiting and len(seen) < MAX_OBJECTS:
        item, depth = waiting.popleft()
        value = item.value
        if _is_number(value):
            found.append(item)
        elif id(value) not in seen:
            seen[id(value)] = value  # kept alive, so that no other object gets its id
            if is_array(value) or _is_sequence_of_numbers(value):
                found.append(item)
            elif depth < MAX_DEPTH:
                waiting.extend((child, depth + 1) for child in _children(item, code_of))
    return found


def _is_number(value: object) -> bool:
    return isinstance(value, _NUMBERS) or is_float_scalar(value)


def _is_sequence_of_numbers(value: object) -> bool:
    is_long = isinstance(value, list | tuple) and len(value) > 0
    return is_long and all(_is_number(item) for item in value[:MAX_ITEMS])  # type: ignore[index]


def _children(item: Held, code_of: object) -> Iterator[Held]:
    name, value = item.name, item.value
    if isinstance(value, dict):
        for key in list(islice(reversed(value), MAX_ITEMS)):  # a cache's newest entries
            shown = repr(key) if isinstance(key, str | int) else "..."
            yield Held(f"{name}[{shown}]", value[key], value, key)
    elif isinstance(value, list | tuple):
        yield from (Held(f"{name}[{k}]", v, value, k) for k, v in enumerate(value[:MAX_ITEMS]))
    elif isinstance(value, Runtime | Problem) or inspect.ismodule(value):
        return
    elif inspect.isroutine(value) or inspect.isclass(value):
        if code_of is not None and (is_own(value, code_of) or isinstance(value, _CACHED_FUNCTION)):
            yield from _kept_by_code(name, value)
    elif code_of is None or is_own(type(value), code_of):
        own = getattr(value, "__dict__", {})
        yield from (Held(f"{name}.{key}", own[key], own, key) for key in list(own))


def _kept_by_code(name: str, code: Any) -> Iterator[Held]:
    """Yield the attributes of a class or function, and a function's cache, closure and defaults."""
    kept = list(getattr(code, "__defaults__", None) or ())
    if isinstance(code, _CACHED_FUNCTION):
        kept += gc.get_referents(code)
    for cell in getattr(code, "__closure__", None) or ():
        kept += gc.get_referents(cell)
    yield from (Held(f"the cache of {name}", value, None, None) for value in kept)
    for key, value in list(getattr(code, "__dict__", {}).items()):
        if not key.startswith("__"):
            yield Held(f"{name}.{key}", value, None, None)


def on_its_device(array: Any, device: Runtime) -> Array:
    """Return an array with slicing and arithmetic, without copying it between host and device."""
    is_ready = isinstance(array, np.ndarray) or hasattr(array, "with_queue")
    return array if is_ready else device.view(array)


def read(value: Any, device: Runtime) -> Array:
    """Copy all of a number, sequence or array into a flat NumPy array."""
    return on_host(on_its_device(value, device) if is_array(value) else value).reshape(-1)


def excerpt(value: Any, device: Runtime) -> Array:
    """Copy a few thousand elements into a flat NumPy array: enough to tell two arrays apart."""
    if _is_number(value):
        return on_host([value])
    flat = value
    if is_array(value):
        flat = on_its_device(value, device)
        flat = np.asarray(flat).flat if isinstance(flat, np.ndarray) else flat.ravel()
    if len(flat) <= BLOCKS * BLOCK:
        return on_host(flat[:])
    starts = (k * (len(flat) - BLOCK) // (BLOCKS - 1) for k in range(BLOCKS))
    return np.concatenate([on_host(flat[start : start + BLOCK]) for start in starts])


def excerpts(held: Iterable[Held], device: Runtime) -> dict[str, Array]:
    """Return an excerpt of each of these data, by name."""
    return {item.name: excerpt(item.value, device) for item in held}


def is_same(first: Array | None, second: Array | None) -> bool:
    """Return whether two excerpts hold the very same values."""
    if first is None or second is None or first.shape != second.shape:
        return False
    if first.dtype == second.dtype and first.dtype != object:
        return bool(first.tobytes() == second.tobytes())
    return "V" not in (first.dtype.kind, second.dtype.kind) and bool((first == second).all())


def is_among(values: Array | None, others: Iterable[Array]) -> bool:
    """Return whether an excerpt holds the very same values as one of these."""
    return any(is_same(values, other) for other in others)


def are_same(first: dict[str, Array], second: dict[str, Array]) -> bool:
    """Return whether two results of `excerpts` hold the very same values."""
    return first.keys() == second.keys() and all(is_same(first[k], second[k]) for k in first)


def is_float(values: Array) -> bool:
    """Return whether a NumPy array holds real or complex floating-point numbers."""
    return values.dtype.kind in "fc"


def is_copied_from(values: Array, sources: Iterable[Array]) -> bool:
    """Return whether these floats were only moved out of the flat arrays `sources`.

    They may have been reordered, padded or converted to another type.
    """
    distinct = np.unique(values.real[np.isfinite(values)])
    tried = distinct[:: max(len(distinct) // TRIED_VALUES, 1)]
    is_found = np.zeros(len(tried), bool)
    for source in (source for source in sources if source.dtype.kind in "biufc"):
        for part in (source.real, source.imag) if source.dtype.kind == "c" else (source,):
            converted = part.astype(tried.dtype, copy=False)
            is_found |= np.array([(converted == value).any() for value in tried], bool)
    return bool(2 * is_found.sum() >= len(tried))
