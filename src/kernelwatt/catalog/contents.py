"""Read source files, and notice a file whose bytes differ between two readings in one process.

Planning reads a file several times: for its declarations, its imports and its hashes. After an edit
in between, those would describe different versions of the file.
"""

import hashlib
import importlib.util
import os
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

MIN_CACHED_BYTES = 2**20
"""A file of this size is hashed again only if its `Stamp` has changed."""


class Stamp(NamedTuple):
    """What the file system says about a file. Any write changes it, even one that is undone."""

    inode: int
    size: int
    mtime_ns: int
    ctime_ns: int
    link_ctimes_ns: tuple[int, ...]
    """When each symbolic link in its path was made."""


_seen: defaultdict[str, set[str]] = defaultdict(set)
_large: dict[tuple[Path, Stamp | None], str] = {}


def read(path: Path) -> bytes:
    """Return a file's bytes."""
    content = path.read_bytes()
    _seen[os.path.normpath(path)].add(hashlib.sha256(content).hexdigest())
    return content


def digest(path: Path) -> str:
    """Return the SHA-256 of a file's bytes, or "" if it cannot be read."""
    try:
        with path.open("rb") as file:
            is_large = os.fstat(file.fileno()).st_size >= MIN_CACHED_BYTES
            key = path, stamp(path) if is_large else None
            if is_large:
                found = _large.get(key) or hashlib.file_digest(file, "sha256").hexdigest()
            else:  # file_digest would take far longer to set up its buffer
                found = hashlib.sha256(file.read()).hexdigest()
    except OSError:
        return ""
    if key[1]:
        _large[key] = found
    _seen[os.path.normpath(path)].add(found)
    return found


def has_varied(normalised_path: str) -> bool:
    """Return whether this process has read more than one version of a file."""
    return len(_seen[normalised_path]) > 1


def stamp(path: Path) -> Stamp | None:
    """Return a file's stamp, or None if it cannot be read."""
    try:
        with path.open("rb") as file:  # on NFS, only opening a file refreshes its attributes
            found = os.fstat(file.fileno())
        links = tuple(p.lstat().st_ctime_ns for p in (path, *path.parents) if p.is_symlink())
    except OSError:
        return None
    return Stamp(found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns, links)


def remove_outdated_bytecode(path: Path) -> None:
    """Remove a Python file's .pyc if the file has changed since the .pyc was written.

    Python compares only the size and whole seconds of the modification time, which misses a quick
    edit of equal size, and one that is undone by `cp -p`.
    """
    bytecode = Path(importlib.util.cache_from_source(str(path)))
    with suppress(OSError):
        if bytecode.stat().st_mtime_ns < path.stat().st_ctime_ns:
            bytecode.unlink()
