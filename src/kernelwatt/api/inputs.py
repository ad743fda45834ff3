"""Read the input file that a study names for a `file_parameter`."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, Generic, TypeVar

from kernelwatt.api.errors import BadInput
from kernelwatt.text import decode

T = TypeVar("T")
Reader = Callable[[Any], T]
"""Parses a file, given its text or, if it is a binary file, its path."""

MAX_INPUT_BYTES = 2**28
MAX_BINARY_BYTES = 2**31
MAX_PLANNER_BYTES = 2**20
"""The planner parses a file of up to this size, and leaves a larger one to the jobs."""


@dataclass(frozen=True)
class InputFile(Generic[T]):
    """An input file. Two files with the same bytes are equal, whatever their names."""

    sha256: str
    path: Path = field(compare=False)
    _read: Reader[T] = field(compare=False, repr=False)
    _results: dict[Reader[T], T] = field(compare=False, repr=False)
    """What each function that has parsed the file returned."""
    _is_binary: bool = field(compare=False, repr=False)

    @property
    def name(self) -> str:
        """The file's name, with "?" for any character that UTF-8 cannot encode."""
        return self.path.name.encode(errors="replace").decode()

    @property
    def content(self) -> T:
        """The parsed file. While planning, the first use of this parses a large file."""
        return self._parsed_with(self._read)

    @property
    def is_parsed(self) -> bool:
        """Whether `content` is ready, as it always is in a job."""
        return self._read in self._results

    def preview(self, skim: Reader[T]) -> T:
        """Return `content` if it is ready, or else the part of it that `skim` finds quickly."""
        return self.content if self.is_parsed else self._parsed_with(skim)

    def _parsed_with(self, read: Reader[T]) -> T:
        if read not in self._results:
            with _errors_naming(self.path):
                sha256, source = _hash_and_source(self.path, self._is_binary)
                if sha256 != self.sha256:
                    raise BadInput("changed during the run")
                self._results[read] = read(source)
        return self._results[read]


def read_input(
    path: Path, read: Reader[T], planning: bool = False, is_binary: bool = False
) -> InputFile[T]:
    """Hash a text file and parse it with `read`, which sees every line end as a line feed.

    With `planning`, a file of over MAX_PLANNER_BYTES is parsed only if its `content` is used.
    With `is_binary`, the file may hold anything, and `read` is given its path.

    Raises:
        BadInput: The file is unreadable, too large or not text, or `read` rejected it. The message
            names the file.
    """
    with _errors_naming(path):
        sha256, source = _hash_and_source(path, is_binary)
        is_put_off = planning and path.stat().st_size > MAX_PLANNER_BYTES
        results = {} if is_put_off else {read: read(source)}
        return InputFile(sha256, path.absolute(), read, results, is_binary)


def _hash_and_source(path: Path, is_binary: bool) -> tuple[str, str | Path]:
    """Return the file's SHA-256, and what its reader takes."""
    if not is_binary:
        return _hash_and_text(path)
    stat = path.stat()
    if stat.st_size > MAX_BINARY_BYTES:
        raise BadInput(f"is over {MAX_BINARY_BYTES >> 30} GiB, which is too large for an input")
    if stat.st_size <= MAX_PLANNER_BYTES:
        return _streamed_hash(path), path
    stamp = stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns
    return _hash_once(path.resolve(), stamp), path


@cache
def _hash_once(path: Path, stamp: tuple[int, ...]) -> str:
    """Hash a large file once for each `stamp`, however many experiments and claims name it."""
    return _streamed_hash(path)


def _streamed_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _hash_and_text(path: Path) -> tuple[str, str]:
    with path.open("rb") as file:
        content = file.read(MAX_INPUT_BYTES + 1)
    if len(content) > MAX_INPUT_BYTES:
        raise BadInput(f"is over {MAX_INPUT_BYTES >> 20} MiB, which is too large for an input")
    text = decode(content)
    if "\0" in text:
        raise BadInput("is not a text file: unpack it, or save it as text")
    sha256 = hashlib.sha256(content).hexdigest()
    del content  # it may be large
    # A file whose line ends were converted to CRLF twice has CR CR LF.
    return sha256, text.replace("\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")


@contextmanager
def _errors_naming(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise BadInput(f"{path}: cannot be read: {error.strerror}") from None
    except (BadInput, UnicodeError) as error:
        raise BadInput(f"{path}: {error}") from None
