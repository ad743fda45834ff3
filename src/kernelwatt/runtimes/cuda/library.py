"""Call the entry points of a built .cu file. interface.cuh is the other side."""

import ctypes
from pathlib import Path
from typing import Any


class Library:
    def __init__(self, path: Path) -> None:
        self._library = ctypes.CDLL(str(path.resolve()))
        self._library.error_text.restype = ctypes.c_char_p

    def call(self, entry: str, *arguments: Any) -> None:
        error = getattr(self._library, entry)(*map(_to_c, arguments))
        if error:
            raise RuntimeError(f"CUDA error in {entry}: {self._library.error_text(error).decode()}")


def _to_c(argument: Any) -> Any:
    if isinstance(argument, int):
        return ctypes.c_int64(argument)
    if isinstance(argument, float):
        return ctypes.c_double(argument)
    return ctypes.c_void_p(argument.data.ptr)
