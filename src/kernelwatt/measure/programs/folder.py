"""Give each run of a program the same working folder, whatever the run before it left there."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

PREFIX = ".run-"


class WorkingCopy:
    """A temporary copy of a folder, or an empty folder if `original` is None.

    It is made in `parent`, because /tmp may forbid running programs, and other nodes cannot see it.
    """

    def __init__(self, original: Path | None, parent: Path) -> None:
        self._original, self._parent = original, parent.absolute()
        self._create()

    def reset(self) -> None:
        """Undo what a run did, so that the next finds no checkpoint or result to reuse."""
        try:
            now = dict(_listing(self.path))
            if self._pristine.items() <= now.items():  # so large inputs need not be copied again
                for name in sorted(now.keys() - self._pristine.keys(), reverse=True):
                    (os.unlink if now[name][1:] else os.rmdir)(name)
                return
        except OSError:
            pass
        self.close()
        self._create()

    def close(self) -> None:
        """Delete the copy."""
        self._folder.cleanup()

    def _create(self) -> None:
        self._parent.mkdir(parents=True, exist_ok=True)
        self._folder = tempfile.TemporaryDirectory(
            prefix=PREFIX, dir=self._parent, ignore_cleanup_errors=True
        )
        self.path = Path(self._folder.name)
        if self._original:
            shutil.copytree(self._original, self.path, symlinks=True, dirs_exist_ok=True)
        self._pristine = dict(_listing(self.path))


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
