"""Watch the GPUs that a program runs on through their driver, without opening a CUDA context."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from typing import Any

POLL_S = 0.002
MIN_TAKEN_BYTES = 2**24
"""A CUDA context alone takes more than this, so a smaller change is not the program's."""


class Gpus:
    """The GPUs that a program may use. There may be none."""

    def __init__(self, monitor_module: str = "", uuids: Sequence[str] = ()) -> None:
        self._monitors: dict[str, Any] = {
            uuid: import_module(monitor_module).Monitor(uuid) for uuid in uuids if monitor_module
        }

    def __bool__(self) -> bool:
        return bool(self._monitors)

    @contextmanager
    def watching_memory(self) -> Iterator[dict[str, int]]:
        """Give a dict that ends up with the most memory that was taken meanwhile, by UUID.

        It leaves out a GPU on which none was seen to be taken. This is the change of the whole
        GPU's free memory, because in a container the driver cannot say which process is whose.
        """
        before = {uuid: monitor.free_bytes() for uuid, monitor in self._monitors.items()}
        known = {uuid: free for uuid, free in before.items() if free is not None}
        taken: dict[str, int] = {}
        done = threading.Event()

        def watch() -> None:
            while known and not done.wait(POLL_S):
                for uuid, free_before in known.items():
                    free = self._monitors[uuid].free_bytes()
                    if free is not None and free_before - free > taken.get(uuid, MIN_TAKEN_BYTES):
                        taken[uuid] = free_before - free

        watcher = threading.Thread(target=watch, daemon=True)
        watcher.start()
        try:
            yield taken
        finally:
            done.set()
            watcher.join()

    def conditions(self) -> Any:
        """Return the first GPU's conditions between two runs."""
        found = self._first.conditions()
        if found.get("other_processes") is not None:
            found["other_processes"] += 1  # the monitor takes one of them to be its caller
        return found

    def driver(self) -> Any:
        """Return the driver's version, or None."""
        return self._first.driver()

    @property
    def _first(self) -> Any:
        return next(iter(self._monitors.values()))
