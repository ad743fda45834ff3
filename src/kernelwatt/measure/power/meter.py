"""A watcher in a process of its own, where no backend can hold the interpreter's lock against it.

Both processes read `time.monotonic`, which is the same clock throughout a machine.
"""

import json
import select
import subprocess
import sys
import time
from typing import Any


class NoMeter(Exception):
    """Says why the card's energy cannot be read."""


class Meter:
    def __init__(self, uuid: str) -> None:
        self._process: Any = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, uuid],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def ask(self, method: str, *arguments: float) -> None:
        """Start one of the watcher's methods."""
        print(json.dumps([method, arguments]), file=self._process.stdin, flush=True)

    def has_answered(self) -> bool:
        return _is_readable(self._process.stdout, 0)

    def answer(self) -> Any:
        line = self._process.stdout.readline()
        if not line:
            raise RuntimeError("the process that reads the meter has died")
        trouble, value = json.loads(line)
        if trouble:
            raise NoMeter(trouble)
        return value

    def close(self) -> None:
        self._process.communicate()


def _is_readable(stream: Any, within_s: float) -> bool:
    return bool(select.select([stream], [], [], within_s)[0])


def _sleep(seconds: float) -> None:
    if _is_readable(sys.stdin, seconds):  # nobody is left to answer
        raise SystemExit


def _serve(uuid: str) -> None:
    from kernelwatt.measure.power.counter import Stuck
    from kernelwatt.measure.power.watcher import Watcher
    from kernelwatt.runtimes.cuda.nvml import Monitor, NoReading

    watcher = Watcher(Monitor(uuid), time.monotonic, _sleep)
    for line in sys.stdin:
        method, arguments = json.loads(line)
        try:
            reply = "", getattr(watcher, method)(*arguments)
        except (NoReading, Stuck) as error:
            reply = f"the card's meter cannot be read ({error})", None
        print(json.dumps(reply), flush=True)


if __name__ == "__main__":
    _serve(sys.argv[1])
