"""Run a `Watcher` in a process of its own, so that a backend that holds the GIL cannot delay it.

Both processes read `time.monotonic`, which is the same clock throughout a machine.
"""

import json
import select
import subprocess
import sys
import time
from importlib import import_module
from typing import Any


class NoMeter(Exception):
    """The GPU's energy cannot be read. The message says why."""


class Meter:
    """The measuring process's handle on the process that reads one GPU's sensors."""

    def __init__(self, monitor_module: str, uuid: str) -> None:
        self._process: Any = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, monitor_module, uuid],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def ask(self, method: str, *arguments: float) -> None:
        """Start one of the watcher's methods, without waiting for its result."""
        print(json.dumps([method, arguments]), file=self._process.stdin, flush=True)

    def has_answered(self) -> bool:
        """Return whether `answer` would return without waiting."""
        return _is_readable(self._process.stdout, 0)

    def answer(self) -> Any:
        """Wait for the result of the last `ask`. Raises NoMeter if the sensors cannot be read."""
        line = self._process.stdout.readline()
        if not line:
            raise RuntimeError("the process that reads the meter has died")
        error, value = json.loads(line)
        if error:
            raise NoMeter(error)
        return value

    def close(self) -> None:
        self._process.communicate()


def _is_readable(stream: Any, within_s: float) -> bool:
    return bool(select.select([stream], [], [], within_s)[0])


def _sleep(seconds: float) -> None:
    if _is_readable(sys.stdin, seconds):  # the measuring process has closed the pipe
        raise SystemExit


def _serve(monitor_module: str, uuid: str) -> None:
    from kernelwatt.measure.power.counter import CounterError
    from kernelwatt.measure.power.watcher import Watcher
    from kernelwatt.runtimes.base import NoReading

    watcher = Watcher(import_module(monitor_module).Monitor(uuid), time.monotonic, _sleep)
    for line in sys.stdin:
        method, arguments = json.loads(line)
        try:
            reply = "", getattr(watcher, method)(*arguments)
        except (NoReading, CounterError) as error:
            reply = f"the GPU's meter cannot be read ({error})", None
        print(json.dumps(reply), flush=True)


if __name__ == "__main__":
    _serve(*sys.argv[1:])
