"""File locks. The kernel drops them when their holder dies, so none is ever left stale."""

import fcntl
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


def acquire(path: Path, waiting_for: str, shared: bool = False) -> int:
    """Wait for the lock. It is held until the returned descriptor is closed."""
    try:
        descriptor = os.open(path, os.O_RDWR)  # /tmp may refuse O_CREAT on another user's file
    except FileNotFoundError:
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o666)
    mode = fcntl.LOCK_SH if shared else fcntl.LOCK_EX
    try:
        fcntl.flock(descriptor, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        print(f"Waiting for {waiting_for} to finish ...", file=sys.stderr, flush=True)
        fcntl.flock(descriptor, mode)
    return descriptor


@contextmanager
def machine(shared: bool = False) -> Iterator[None]:
    """A measurement has the machine to itself, whichever user or folder others start from.

    Builds and reports share it with each other.
    """
    path = Path("/tmp" if os.access("/tmp", os.W_OK) else tempfile.gettempdir(), "kernelwatt.lock")
    with suppress(FileExistsError):
        umask = os.umask(0)
        try:
            os.close(os.open(path, os.O_CREAT | os.O_EXCL, 0o666))
        finally:
            os.umask(umask)
    descriptor = acquire(path, "another kernelwatt job on this machine", shared)
    try:
        yield
    finally:
        os.close(descriptor)
