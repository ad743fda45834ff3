"""Copy a function's arguments and answer between NumPy and the library that the function uses."""

import copy
import sys
import weakref
from collections.abc import Callable
from numbers import Number
from typing import Any

import numpy as np

from kernelwatt.api.arrays import from_torch, to_torch
from kernelwatt.api.runtime import Runtime, is_writable
from kernelwatt.bench.code import is_users_module
from kernelwatt.measure.audit import data

MAX_REUSED_BYTES = 2**25
"""From this size, malloc takes new pages every time, and they hold no earlier answer."""
MAX_POISONED_BLOCKS = 3
_CONSTANT = Number, str, bytes, range, slice, np.generic, np.dtype, type(None)


def library_of(value: object) -> str:
    """Return the library of an array of numbers, or "" for anything else.

    A subclass of NumPy's array, such as a masked one, is more than its numbers, and gives "".
    """
    if isinstance(value, np.ndarray):
        return "numpy" if type(value) in (np.ndarray, np.memmap) and data.is_array(value) else ""
    markers = {"detach": "torch", "block_until_ready": "jax", "copy_to_host": "numba"}
    if not data.is_array(value):
        return ""
    return next((name for marker, name in markers.items() if hasattr(value, marker)), "cupy")


def is_on_gpu(array: Any) -> bool:
    """Return whether this is an array in a GPU's memory."""
    match library_of(array):
        case "torch":
            return bool(array.device.type != "cpu")
        case "jax":
            return any(device.platform != "cpu" for device in array.devices())
    return library_of(array) in ("cupy", "numba")


def owner_of(value: Any) -> Any:
    """Return the array that this is a view of, or else the value itself."""
    base = getattr(value, "_base" if library_of(value) == "torch" else "base", None)
    return base if library_of(base) == library_of(value) != "" else value


def shares_memory(first: Any, second: Any) -> bool:
    """Return whether two values hold the same array, or views of it."""
    owners = {id(owner_of(leaf)) for leaf in leaves(first) if library_of(leaf)}
    return any(id(owner_of(leaf)) in owners for leaf in leaves(second))


def mapped(change: Callable[[Any], Any], value: Any) -> Any:
    """Apply `change` to everything in nested tuples, lists and dictionaries.

    A list or tuple that holds only numbers or strings counts as one value.
    """
    if isinstance(value, dict):
        changed = copy.copy(value)
        for key, item in value.items():  # a Counter's `update` would add
            changed[key] = mapped(change, item)
        return changed
    if isinstance(value, list | tuple) and not _is_flat(value):
        make = getattr(value, "_make", list if isinstance(value, list) else tuple)
        return make([mapped(change, item) for item in value])
    return change(value)


def leaves(value: Any) -> list[Any]:
    """Return the values that `mapped` would change."""
    if isinstance(value, dict) or (isinstance(value, list | tuple) and not _is_flat(value)):
        items = value.values() if isinstance(value, dict) else value
        return [leaf for item in items for leaf in leaves(item)]
    return [value]


def nbytes(value: Any) -> int:
    """Return the size of all the arrays in a value."""
    return sum(int(leaf.nbytes) for leaf in leaves(value) if library_of(leaf))


def to_numpy(value: Any) -> Any:
    """Return an array of any library as NumPy's, which may share its memory. Leave all else."""
    match library_of(value):
        case "torch":
            return from_torch(value)
        case "cupy":
            return value.get(order="A")
        case "numba":
            return value.copy_to_host()
        case "jax" | "numpy":
            return np.asarray(value)
    return value


def copied(value: Any, library: str = "numpy", on_gpu: bool = False) -> Any:
    """Return a copy of one argument. An array must be NumPy's, and becomes the library's."""
    if not library_of(value):
        if isinstance(value, _CONSTANT) or _is_code(value):
            return value
        return copy.copy(value) if isinstance(value, list | tuple) else copy.deepcopy(value)
    if library == "cupy":  # `asarray` would stage it in the user's pool of pinned memory
        order: Any = "C" if value.flags.c_contiguous else "F"
        value = np.asarray(value, order=order)
        array = sys.modules["cupy"].empty(value.shape, value.dtype, order)
        array.set(value)
        return array
    if not on_gpu:  # PyTorch and JAX would share its memory
        value = value.copy(order="K")
    if library == "torch":
        return to_torch(value).to("cuda" if on_gpu else "cpu")
    return sys.modules["jax"].device_put(value).block_until_ready() if library == "jax" else value


def refilled(old: Any, new: Any) -> Any:
    """Return the array `old` with the values of `new`, or `new` if it cannot hold them."""
    are_arrays = library_of(old) == library_of(new) != "" and is_writable(old)
    if not (are_arrays and (old.shape, old.dtype) == (new.shape, new.dtype)):
        return new
    (old.detach() if library_of(old) == "torch" else old)[...] = new
    return old


def is_unchanged(argument: Any, original: Any) -> bool:
    """Return whether an argument is certain to equal the value that `copied` made it from."""
    match library_of(argument):
        case "jax":
            return True
        case "torch" if argument.requires_grad:  # the next call would add to its gradient
            return False
        case "":  # which includes a JAX array that was donated
            is_list = isinstance(original, list | tuple)
            return argument is original or (is_list and argument == original)
    now = to_numpy(argument)
    if not library_of(original) or (now.shape, now.dtype) != (original.shape, original.dtype):
        return False
    return np.array_equal(*(array.ravel().view(np.uint8) for array in (now, original)))


class Memory:
    """Where an array of an answer lies, so that the place can be poisoned once it is free.

    The array itself is never poisoned, because it may be the user's, or an argument. But the
    allocator would give its memory to the next call, in which an unwritten `empty` array would
    then hold the right answer.
    """

    def __init__(self, array: Any) -> None:
        self._library, self._is_on_gpu = library_of(array), is_on_gpu(array)
        owner = owner_of(array)
        self._owner, self._size = weakref.ref(owner), int(owner.nbytes)
        self._end = _address(owner) + self._size

    @classmethod
    def of(cls, answer: Any) -> list["Memory"]:
        """Return the memory of each array in an answer that an allocator may use again."""
        arrays = (part for part in leaves(answer) if library_of(part) in ("numpy", "cupy", "torch"))
        return [cls(a) for a in arrays if is_on_gpu(a) or a.nbytes < MAX_REUSED_BYTES]

    def poisoned(self, device: Runtime) -> list[Any]:
        """Allocate and poison blocks of the same size until they cover the place. Return them."""
        blocks: list[Any] = []
        while self._size and self._owner() is None and len(blocks) < MAX_POISONED_BLOCKS:
            library = sys.modules[self._library]
            place = {"device": "cuda" if self._is_on_gpu else "cpu"}
            options = place if self._library == "torch" else {}
            blocks.append(library.empty(self._size, dtype=library.uint8, **options))
            device.poison(blocks[-1])
            if 0 < self._end - _address(blocks[-1]) <= self._size:
                break
        return blocks


def _address(array: Any) -> int:
    if library_of(array) == "torch":
        return int(array.data_ptr())
    return int(array.ctypes.data if isinstance(array, np.ndarray) else array.data.ptr)


def _is_code(value: Any) -> bool:
    """Return whether this is a function or the like. A model is callable too, but has state."""
    is_model = hasattr(value, "state_dict") or is_users_module(type(value).__module__)
    return callable(value) and (isinstance(value, type) or not is_model)


def _is_flat(items: list[Any] | tuple[Any, ...]) -> bool:
    return all(issubclass(kind, Number | str | np.generic) for kind in set(map(type, items)))
