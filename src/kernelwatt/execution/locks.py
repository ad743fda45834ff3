"""File locks. The kernel drops them when their holder dies, so none is ever left stale.

On one machine, whichever user or folder they start from, builds and reports may run together, and
so may timings on different cards. Any other measurement runs alone.
"""

import fcntl
import hashlib
import os
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

POLL_S = 0.05
_BUILDS, _CARDS, _DOOR = "", "-cards", "-door"
_TEST_FOLDER_VARIABLE = "_KERNELWATT_TEST_LOCKS"
"""Gives each test worker a lock folder of its own, so that tests can run side by side."""


def acquire(path: Path, waiting_for: str, shared: bool = False) -> int:
    """Wait for the lock. It is held until the returned descriptor is closed."""
    descriptor = _open(path)
    mode = fcntl.LOCK_SH if shared else fcntl.LOCK_EX
    try:
        fcntl.flock(descriptor, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        print(f"Waiting for {waiting_for} to finish ...", file=sys.stderr, flush=True)
        fcntl.flock(descriptor, mode)
    return descriptor


@contextmanager
def building() -> Iterator[None]:
    with _among(_BUILDS, without=_CARDS):
        yield


@contextmanager
def measuring(cards: Sequence[str]) -> Iterator[str]:
    """Gives the first of `cards` to be free. Without any, it takes the whole machine."""
    if not cards:
        with _held(_DOOR), _held(_BUILDS), _held(_CARDS):
            yield ""
        return
    with _among(_CARDS, without=_BUILDS), ExitStack() as opened:
        names = (f"-{hashlib.sha256(card.encode()).hexdigest()[:12]}" for card in cards)
        descriptors = [_open(_path(name)) for name in names]
        for descriptor in descriptors:
            opened.callback(os.close, descriptor)
        while not (card := _first_free(cards, descriptors)):
            time.sleep(POLL_S)
        yield card


def _first_free(cards: Sequence[str], descriptors: list[int]) -> str:
    for card, descriptor in zip(cards, descriptors, strict=True):
        with suppress(BlockingIOError):
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return card
    return ""


@contextmanager
def _among(group: str, without: str) -> Iterator[None]:
    """One passes the door at a time, once the other group has left."""
    with ExitStack() as inside:
        with _held(_DOOR), _held(without):
            inside.enter_context(_held(group, shared=True))
        yield


@contextmanager
def _held(name: str, shared: bool = False) -> Iterator[None]:
    descriptor = acquire(_path(name), "another kernelwatt job on this machine", shared)
    try:
        yield
    finally:
        os.close(descriptor)


def _path(name: str) -> Path:
    shared = "/tmp" if os.access("/tmp", os.W_OK) else tempfile.gettempdir()
    return Path(os.environ.get(_TEST_FOLDER_VARIABLE, shared), f"kernelwatt{name}.lock")


def _open(path: Path) -> int:
    """For every user. /tmp may refuse O_CREAT on another user's file."""
    umask = os.umask(0)
    try:
        return os.open(path, os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o666)
    except FileExistsError:
        return os.open(path, os.O_RDWR)
    finally:
        os.umask(umask)
