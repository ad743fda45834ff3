"""Read the input file that a study names for a `file_parameter`."""

import hashlib
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Generic, TypeVar

from kernelwatt.api.errors import BadInput
from kernelwatt.text import decode

T = TypeVar("T")
MAX_INPUT_BYTES = 2**28


@dataclass(frozen=True)
class InputFile(Generic[T]):
    """A parsed input file. Two files with the same bytes are equal, whatever their names."""

    sha256: str
    path: Path = field(compare=False)
    content: T = field(compare=False, repr=False)

    @property
    def name(self) -> str:
        """The file's name, with "?" for any character that UTF-8 cannot encode."""
        return self.path.name.encode(errors="replace").decode()


def read_input(path: Path, read: Callable[[str], T]) -> InputFile[T]:
    """Read a text file and parse it with `read`, which sees every line end as a line feed.

    Raises:
        BadInput: The file is unreadable, too large or not text, or `read` rejected it. The message
            names the file.
    """
    try:
        with path.open("rb") as file:
            content = file.read(MAX_INPUT_BYTES + 1)
        if len(content) > MAX_INPUT_BYTES:
            raise BadInput(f"is over {MAX_INPUT_BYTES >> 20} MiB, which is too large for an input")
        # A file whose line ends were converted to CRLF twice has CR CR LF.
        text = re.sub(r"\r{0,2}\n|\r", "\n", decode(content))
        if "\0" in text:
            raise BadInput("is not a text file: unpack it, or save it as text")
        return InputFile(hashlib.sha256(content).hexdigest(), path.absolute(), read(text))
    except OSError as error:
        raise BadInput(f"{path}: cannot be read: {error.strerror}") from None
    except (BadInput, UnicodeError) as error:
        raise BadInput(f"{path}: {error}") from None
