"""Give each run of a program the same working folder, whatever the run before it left there."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

PREFIX = ".run-"

Listing = dict[str, tuple[int, ...]]


class BuildChanged(Exception):
    """A run has changed a file in the built folder, from which all runs are copied."""


class WorkingCopy:
    """A temporary copy of a folder, or an empty folder if `original` is None.

    It is made in `parent`, because /tmp may forbid running programs, and other nodes cannot see it.
    A program can still reach the original by a path that was compiled in, such as CMake's
    CMAKE_SOURCE_DIR, so that is cleaned too.
    """

    def __init__(self, original: Path | None, parent: Path) -> None:
        self._link, self._parent = original, parent.absolute()
        self._original = original and original.resolve()
        self._built = dict(_listing(self._original)) if self._original else {}
        self._create()

    def reset(self) -> None:
        """Undo what a run did, so that the next finds no checkpoint or result to reuse.

        Raises:
            BuildChanged: The run changed a file in the built folder, which cannot be undone.
        """
        if changed := self._clean_original():
            cause = f"it changes {changed} in the built folder, where later runs would see it"
            raise BuildChanged(f"{cause}: make it use a relative path")
        with suppress(OSError):
            if not _remove_additions(self.path, self._pristine):
                return  # so large inputs need not be copied again
        self._folder.cleanup()
        self._create()

    def close(self) -> None:
        """Delete the copy."""
        self._clean_original()
        self._folder.cleanup()

    def _clean_original(self) -> str:
        """Remove the files that a run added to the built folder.

        If the run changed a file there, discard the build and return that file's name. Otherwise
        return "".
        """
        changed = ""
        with suppress(OSError):  # another cell may be at work there, or have discarded the build
            if self._link and self._original:
                changed = _remove_additions(self._original, self._built)
                if changed:
                    self._link.unlink()  # it marks the build as finished
        return changed

    def _create(self) -> None:
        self._parent.mkdir(parents=True, exist_ok=True)
        self._folder = tempfile.TemporaryDirectory(
            prefix=PREFIX, dir=self._parent, ignore_cleanup_errors=True
        )
        self.path = Path(self._folder.name)
        if self._original:
            shutil.copytree(self._original, self.path, symlinks=True, dirs_exist_ok=True)
        self._pristine = dict(_listing(self.path))


def _remove_additions(folder: Path, before: Listing) -> str:
    """Remove what was added to a folder and return "". If a file has changed, return its name."""
    now = dict(_listing(folder))
    if changed := [name for name in before if now.get(name) != before[name]]:
        return os.path.relpath(changed[0], folder)
    for name in sorted(now.keys() - before.keys(), reverse=True):
        (os.unlink if now[name][1:] else os.rmdir)(name)
    return ""


def _listing(folder: Path | str) -> Iterator[tuple[str, tuple[int, ...]]]:
    """Yield each path below a folder with its mode and, for a file, what shows a change."""
    with os.scandir(folder) as entries:
        for entry in entries:
            stat = entry.stat(follow_symlinks=False)
            if entry.is_dir(follow_symlinks=False):
                yield entry.path, (stat.st_mode,)
                yield from _listing(entry.path)
            else:
                yield entry.path, (stat.st_mode, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)
