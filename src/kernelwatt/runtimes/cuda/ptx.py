"""Count the f64 instructions in the PTX of a backend's main Numba kernel."""

import logging
import re
from abc import ABC, abstractmethod
from typing import Any

logger = logging.getLogger(__name__)

_INSTRUCTION = re.compile(r"(?:^|[;{])\s*(?:@!?%?\w+\s+)?([a-z]\w*)((?:\.\w+)+)\s", re.MULTILINE)
_COMMENT = re.compile(r"//.*")
_COUNTED = {
    *("add", "sub", "mul", "mad", "fma", "div", "rcp", "sqrt", "rsqrt"),
    *("abs", "neg", "min", "max", "copysign", "cvt"),
}
"""Arithmetic and conversions count. Moves, memory accesses, comparisons and selections do not."""


class HasMainKernel(ABC):
    """A mixin for a shipped backend whose records have `f64_instructions`. Not for plugins."""

    @property
    @abstractmethod
    def main_kernel(self) -> Any:
        """The `cuda.jit` function that does the problem's work."""


def count_f64(ptx: str) -> int:
    """Count the f64 instructions in the PTX text. One inside a loop counts only once."""
    found = _INSTRUCTION.findall(_COMMENT.sub("", ptx))
    return sum(name in _COUNTED and "f64" in types.split(".") for name, types in found)


def f64_instructions(backend: object) -> int | None:
    """Count the f64 instructions of a backend's main kernel, which must have run in this process.

    Return None if the backend has no main kernel, or if Numba does not give its PTX.
    """
    if not isinstance(backend, HasMainKernel):
        return None
    try:
        [compiled] = backend.main_kernel.overloads.values()
        # With no architecture named, this is the PTX that Numba made when it compiled the kernel,
        # and keeps in its cache. The dispatcher's own `inspect_asm` would compile it again.
        return count_f64(compiled.inspect_asm(None))
    except Exception as error:  # these are Numba's internals, and no time depends on the count
        logger.warning("the kernel's PTX could not be read: %r", error)
        return None
