"""Call the entry points of a backend's compiled library through ctypes.

cuda/interface.cuh and opencl/interface.hpp define the C side of these calls.
"""

import ctypes
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from kernelwatt.api.precisions import is_float_scalar


class Library:
    """The shared library that was built from a backend's .cu or .cpp file.

    Args:
        path: The library, or None if the backend has no such file.
        address: A function that returns the pointer or handle of an array on the device.
    """

    def __init__(self, path: Path | None, address: Callable[[Any], int]) -> None:
        self._library: ctypes.CDLL | None = None
        self._address = address
        if path:
            self.load(path)

    def load(self, path: Path) -> None:
        """Call another library's entry points from now on."""
        self._library = ctypes.CDLL(str(path.resolve()))

    def call(self, entry: str, *arguments: Any) -> None:
        """Call an entry point, and raise RuntimeError if it returns an error code.

        Integers are passed as `int64_t`, floats as `double`, and arrays as pointers or handles.
        """
        if self._library is None:
            raise RuntimeError("this backend has no .cu or .cpp file of its own name beside it")
        if error := getattr(self._library, entry)(*map(self._to_c, arguments)):
            self._library.error_text.restype = ctypes.c_char_p
            text = self._library.error_text(error).decode(errors="replace")
            raise RuntimeError(f"error in {entry}: {text}")

    def _to_c(self, argument: Any) -> Any:
        if isinstance(argument, int | np.integer | np.bool):
            return ctypes.c_int64(int(argument))
        if is_float_scalar(argument):
            return ctypes.c_double(float(argument))
        if isinstance(argument, np.ndarray):
            return ctypes.c_void_p(argument.ctypes.data)
        return ctypes.c_void_p(self._address(argument))
