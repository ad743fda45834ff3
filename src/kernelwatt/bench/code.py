"""Follow a function into the code and variables that it uses, for its hash and for the audit."""

import functools
import gc
import hashlib
import inspect
import sys
import textwrap
from contextlib import suppress
from itertools import islice
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

MAX_DEPTH, MAX_ITEMS, MAX_OBJECTS = 24, 64, 5000
_CONSTANT = int, float, complex, str, bytes, np.generic, np.dtype, type(None), type(...)
_WRAPPED = "__wrapped__", "py_func", "pyfunc", "fn", "_modules"
"""Where decorators, Numba, `np.vectorize`, Triton and PyTorch's modules keep what they call."""
_SETTINGS = "__name__", "code", "operation", "options", "targetoptions"
"""The attributes that identify a ufunc, a CuPy kernel, or the way in which Numba compiles."""
CACHED_FUNCTION = type(functools.cache(len))


def is_users_module(name: object) -> bool:
    """Return whether a module is the user's own, and not part of Python or an installed package."""
    top = str(name).partition(".")[0]
    if top == "kernelwatt" or (top in sys.stdlib_module_names and top != "__main__"):
        return False
    file = getattr(sys.modules.get(top), "__file__", None) or ""
    return not {"site-packages", "dist-packages"}.intersection(Path(file).parts)


class Code:
    """The user's code that some callables reach through their closures, globals and attributes.

    Attributes:
        variables: The name and value of each variable that this code can read.
        packages: The top-level modules that it uses.
        names: The global names and attributes in it, and the types of its variables.
    """

    def __init__(self, *callables: object) -> None:
        self.variables: list[tuple[str, Any]] = []
        self.packages: set[str] = set()
        self.names: set[str] = set()
        self._functions: list[FunctionType] = []
        self._description: list[object] = []
        self._seen: dict[int, object] = {}
        for one in callables:
            self._visit(str(_attribute(one, "__name__") or "the function"), one, 0)

    @property
    def digest(self) -> str:
        """A hash of the bytecode and constants. Comments, layout and data do not count."""
        return hashlib.sha256(ascii(self._description).encode()).hexdigest()

    @property
    def source(self) -> str:
        """The source of the user's functions, as far as Python still has it."""
        texts: list[str] = []
        for function in self._functions:
            with suppress(Exception):  # inspect raises many kinds, as for a file that has changed
                text = textwrap.dedent(inspect.getsource(function.__code__))
                texts += [text] * (text not in texts)
        return "\n\n".join(texts)

    def _visit(self, name: str, value: Any, depth: int) -> None:
        if isinstance(value, _CONSTANT):
            self._description.append(hex(value) if type(value) is int else value)
        elif id(value) not in self._seen and depth < MAX_DEPTH and len(self._seen) < MAX_OBJECTS:
            self._seen[id(value)] = value  # kept alive, so that no other object gets its id
            for child in self._children(name, value):
                self._visit(*child, depth + 1)

    def _children(self, name: str, value: Any) -> list[tuple[str, Any]]:
        """Note a value, and return the names and values that it refers to."""
        if isinstance(value, ModuleType):
            self._note_name(value.__name__, "")
            return []
        if isinstance(value, FunctionType) and is_users_module(value.__globals__.get("__name__")):
            return self._of_function(value)
        if isinstance(value, functools.partial):
            self._description.append(list(value.keywords))
            return [(name, value.func), (f"{name}.args", value.args), *value.keywords.items()]
        if isinstance(value, MethodType):
            return [(name, value.__func__), ("self", value.__self__)]
        if isinstance(value, type):
            self._note_name(value.__module__, value.__name__)
            classes = [own for own in value.__mro__ if is_users_module(own.__module__)]
            return [item for own in classes for item in _attributes(own.__name__, own)]
        self.variables.append((name, value))
        if isinstance(value, tuple):
            return [(f"{name}[{k}]", item) for k, item in enumerate(value[:MAX_ITEMS])]
        if isinstance(value, dict | list):  # their other contents may change, as a cache's do
            items = islice(value.values() if isinstance(value, dict) else value, MAX_ITEMS)
            return [(name, item) for item in items if callable(item)]
        return self._of_object(name, value)

    def _of_function(self, function: FunctionType) -> list[tuple[str, Any]]:
        self._functions.append(function)
        code, name = function.__code__, function.__name__
        names = list(dict.fromkeys(self._note_code(code, function.__doc__)))
        self.names.update(names)
        self.packages.update(own for own in names if own in sys.modules)  # imported inside it
        used = [(own, function.__globals__[own]) for own in names if own in function.__globals__]
        for own, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            used += [(own, value) for value in gc.get_referents(cell)]
        for prefix, module in list(used):
            if isinstance(module, ModuleType) and is_users_module(module.__name__):
                used += [(f"{prefix}.{k}", vars(module)[k]) for k in names if k in vars(module)]
        defaults = *(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()
        used += [(f"a default argument of {name}", value) for value in defaults]
        return used + _attributes(name, function)

    def _of_object(self, name: str, value: Any) -> list[tuple[str, Any]]:
        found: list[tuple[str, Any]] = [(name, type(value))]
        if is_users_module(type(value).__module__):
            found += _attributes(name, value)
        if isinstance(value, CACHED_FUNCTION):
            self.variables += [(f"the cache of {name}", kept) for kept in gc.get_referents(value)]
        if isinstance(value, staticmethod | classmethod):
            found.append((name, value.__func__))
        if callable(value):
            self.packages.add(str(_attribute(value, "__module__")).partition(".")[0])
            settings = (_attribute(value, own) for own in _SETTINGS)
            self._description += [own for own in settings if isinstance(own, str | tuple | dict)]
            found += [(name, _attribute(value, own)) for own in _WRAPPED]
        return found

    def _note_name(self, module: str, name: str) -> None:
        self.packages.add(str(module).partition(".")[0])
        self.names.add(name)
        self._description.append(name if is_users_module(module) else (module, name))

    def _note_code(self, code: CodeType, docstring: object = None) -> list[str]:
        """Note some bytecode and that nested in it. Return the global names and attributes used."""
        names = list(code.co_names)
        self._description += [code.co_code, code.co_names]
        for constant in code.co_consts:
            if isinstance(constant, CodeType):
                names += self._note_code(constant)
            elif isinstance(constant, frozenset):
                self._description.append(sorted(map(ascii, constant)))
            elif constant is not None and constant is not docstring:
                self._description.append(constant)
        return names


def _attributes(name: str, value: object) -> list[tuple[str, Any]]:
    own = _attribute(value, "__dict__") or {}
    kept = (key for key in own if not key.startswith("__") or callable(own[key]))
    return [(f"{name}.{key}", own[key]) for key in kept]


def _attribute(value: object, name: str) -> Any:
    with suppress(Exception):  # a user's property may raise anything
        return getattr(value, name, None)
