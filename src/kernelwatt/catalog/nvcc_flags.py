"""Read a backend's `nvcc_flags`, and find the folders and libraries that they name."""

import ast
import os
import shlex
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from kernelwatt.api.errors import BadInput, quote
from kernelwatt.catalog.declarations import Attribute

_SHORT_NAMES = {
    "--include-path": "-I",
    "--system-include": "-I",
    "-isystem": "-I",
    "--library-path": "-L",
    "--library": "-l",
    "--pre-include": "-include",
}
_NOT_LIBRARIES = ("-lineinfo", "-link", "-lib", "-ldir", "-lto", "-ltoir")
"""The options of nvcc that start with -l, but name no library."""
_REFUSED = ("-o", "--output-file", "-optf", "--options-file")


class NvccFlags(NamedTuple):
    """What a backend adds to the compiler's command line. The paths are absolute."""

    others: tuple[str, ...] = ()
    """The flags that name no file, as written."""
    include_folders: tuple[Path, ...] = ()
    pre_included: tuple[Path, ...] = ()
    """The headers of `-include`."""
    libraries: tuple[str, ...] = ()
    """The names after `-l`, in order."""
    own_libraries: tuple[Path, ...] = ()
    """The files of those libraries that lie in a `-L` folder."""

    @property
    def installed_libraries(self) -> list[str]:
        """The libraries that must come from the CUDA toolkit or the system."""
        own = {path.stem for path in self.own_libraries}
        return [name for name in self.libraries if f"lib{name}" not in own]

    def words(self, folder: Path) -> list[str]:
        """Return the flags with each path relative to `folder`, and without the `-L` folders."""
        return [
            *self.others,
            *(f"-I{os.path.relpath(path, folder)}" for path in self.include_folders),
            *(f"-include={os.path.relpath(path, folder)}" for path in self.pre_included),
            *(f"-l{name}" for name in self.libraries),
        ]


def read(stated: Attribute, folder: Path) -> NvccFlags:
    """Parse the attribute. Its relative paths start at `folder`, which holds the backend's file.

    Raises:
        BadInput: It is not written as literals, or names a folder or a file that does not exist.
    """
    try:
        pairs = list(_options(_words(stated.text)))
        values = {key: [v for k, v in pairs if k == key] for key in ("", "-I", "-L", "-l")}
        headers = [_path(folder, v, is_folder=False) for k, v in pairs if k == "-include"]
        includes, searched = ([_path(folder, v) for v in values[key]] for key in ("-I", "-L"))
    except BadInput as error:
        raise BadInput(f"{stated.place}: nvcc_flags: {error}") from None
    own = []
    for name in values["-l"]:
        candidates = (path / f"lib{name}{suffix}" for path in searched for suffix in (".so", ".a"))
        own += [path for path in candidates if path.is_file()][:1]
    return NvccFlags(*map(tuple, (values[""], includes, headers, values["-l"], own)))  # type: ignore[arg-type]


def _words(source: str) -> list[str]:
    with suppress(ValueError, TypeError):
        value = ast.literal_eval(source)
        words = shlex.split(value) if isinstance(value, str) else value
        if isinstance(words, list | tuple) and all(isinstance(word, str) for word in words):
            return [word.strip() for word in words if word.strip()]
    why = "they are read without importing the file"
    raise BadInput(f'write a list of plain texts in quotes, such as ["-lcublas"]: {why}')


def _options(words: list[str]) -> Iterator[tuple[str, str]]:
    """Yield ("-I", folder) and the like however they are spelled, and ("", word) for the rest."""
    rest = iter(words)
    for word in rest:
        name, _, value = word.replace(" ", "=", 1).partition("=")
        if name in _REFUSED:
            raise BadInput(f"leave out {name}: kernelwatt must know every flag and the output")
        key = _SHORT_NAMES.get(name, name)
        if key not in _SHORT_NAMES.values():
            is_joined = word[:2] in ("-I", "-L", "-l") and name not in _NOT_LIBRARIES
            key, value = (word[:2], word[2:]) if is_joined else ("", word)
        if not (value := value.strip() or next(rest, "")):
            raise BadInput(f"{word} needs a value")
        yield from ((key, item) for item in (value.split(",") if key else [value]) if item)
        if name.startswith("-X") and word == name:  # the next word is another tool's option
            yield "", next(rest, "")


def _path(folder: Path, text: str, is_folder: bool = True) -> Path:
    path = Path(os.path.normpath(folder / os.path.expanduser(text)))  # noqa: PTH111
    if not (os.path.isdir if is_folder else os.path.isfile)(path):
        raise BadInput(f"there is no {'folder' if is_folder else 'file'} {quote(text)} at {folder}")
    return path
