"""Count the f64 instructions in the PTX of a backend's main Numba kernel."""

import re
import sys
from abc import ABC, abstractmethod
from typing import Any

_INSTRUCTION = re.compile(r"(?:^|[;{])\s*(?:@!?%?\w+\s+)?([a-z]\w*)((?:\.\w+)+)\s", re.MULTILINE)
_COMMENT = re.compile(r"//.*")
_COUNTED = {
    *("add", "sub", "mul", "mad", "fma", "div", "rcp", "sqrt", "rsqrt"),
    *("abs", "neg", "min", "max", "copysign", "cvt"),
}
"""Arithmetic and conversion. Not moves, loads, stores, atomics, comparisons or selections."""


class HasMainKernel(ABC):
    """A backend whose records state `f64_instructions`. It is no part of the plugins' interface."""

    @property
    @abstractmethod
    def main_kernel(self) -> Any:
        """The `cuda.jit` function that does the problem's work."""


def count_f64(ptx: str) -> int:
    """Each as often as it is written, however often it runs."""
    found = _INSTRUCTION.findall(_COMMENT.sub("", ptx))
    return sum(name in _COUNTED and "f64" in types.split(".") for name, types in found)


def f64_instructions(backend: object) -> int | None:
    """Of a main kernel that has run in this process. None if there is none, or Numba won't tell."""
    if not isinstance(backend, HasMainKernel):
        return None
    try:
        [compiled] = backend.main_kernel.overloads.values()
        # With no architecture named, this is the PTX that Numba made when it compiled the kernel,
        # and keeps in its cache. The dispatcher's own `inspect_asm` would compile it again.
        return count_f64(compiled.inspect_asm(None))
    except Exception as error:  # these are Numba's internals, and no time depends on the count
        print(f"warning: the kernel's PTX could not be read: {error!r}", file=sys.stderr)
        return None
