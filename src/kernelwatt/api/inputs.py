"""A file that a parameter names."""

import hashlib
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Generic, TypeVar

from kernelwatt.api.errors import BadInput
from kernelwatt.text import decode

T = TypeVar("T")
LARGEST_BYTES = 2**28


@dataclass(frozen=True)
class InputFile(Generic[T]):
    """Two files with the same bytes are equal, whatever their names."""

    sha256: str
    path: Path = field(compare=False)
    content: T = field(compare=False, repr=False)

    @property
    def name(self) -> str:
        return self.path.name.encode(errors="replace").decode()


def read_input(path: Path, read: Callable[[str], T]) -> InputFile[T]:
    """`read` gets the text, with every line end as a line feed."""
    try:
        with path.open("rb") as file:
            content = file.read(LARGEST_BYTES + 1)
        if len(content) > LARGEST_BYTES:
            raise BadInput(f"is over {LARGEST_BYTES >> 20} MiB, which is too large for an input")
        text = re.sub(r"\r{0,2}\n|\r", "\n", decode(content))  # converted twice, CRLF is CRCRLF
        if "\0" in text:
            raise BadInput("is not a text file: unpack it, or save it as text")
        return InputFile(hashlib.sha256(content).hexdigest(), path.absolute(), read(text))
    except OSError as error:
        raise BadInput(f"{path}: cannot be read: {error.strerror}") from None
    except BadInput as error:
        raise BadInput(f"{path}: {error}") from None
