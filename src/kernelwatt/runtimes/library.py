"""Call the entry points of a backend's built file. Its runtime's interface header is their side."""

import ctypes
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np


class Library:
    """`address` gives the pointer or the handle of an array on the device."""

    def __init__(self, path: Path | None, address: Callable[[Any], int]) -> None:
        self._library = ctypes.CDLL(str(path.resolve())) if path else None
        self._address = address

    def call(self, entry: str, *arguments: Any) -> None:
        if self._library is None:
            raise RuntimeError("this backend has no .cu or .cpp file of its own name beside it")
        if error := getattr(self._library, entry)(*map(self._to_c, arguments)):
            self._library.error_text.restype = ctypes.c_char_p
            text = self._library.error_text(error).decode(errors="replace")
            raise RuntimeError(f"error in {entry}: {text}")

    def _to_c(self, argument: Any) -> Any:
        if isinstance(argument, int | np.integer | np.bool):
            return ctypes.c_int64(int(argument))
        if isinstance(argument, float | np.floating):
            return ctypes.c_double(float(argument))
        if isinstance(argument, np.ndarray):
            return ctypes.c_void_p(argument.ctypes.data)
        return ctypes.c_void_p(self._address(argument))
