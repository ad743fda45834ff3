"""Run each watcher in a process of its own, so that a backend that holds the GIL cannot delay it.

All the processes read `time.monotonic`, which is the same clock throughout a machine.
"""

import json
import select
import signal
import subprocess
import sys
import time
from importlib import import_module
from pathlib import Path
from typing import Any

from kernelwatt.measure.power.loops import sum_of_gpus
from kernelwatt.runtimes.host import rapl
from kernelwatt.shipped import PACKAGE

# A script or a notebook may find kernelwatt and NVML only through its own sys.path. Its folders go
# last, so that a file of the user's, such as select.py, hides no module.
_START = f"""
import sys
root, monitor_module, uuid, powercap, *paths = sys.argv[1:]
sys.path.insert(0, root)
import kernelwatt
sys.path = sys.path[1:] + paths
from {__name__} import serve
serve(monitor_module, uuid, powercap)
"""


class NoMeter(Exception):
    """The energy cannot be read. The message says why."""


class Meter:
    """The measuring process's handle on the processes that read the sensors, for one cell.

    It reads the GPUs with these UUIDs, summed, and the host beside them. `Meter("", "")` reads the
    host alone.
    """

    def __init__(self, monitor_module: str, uuid: str, *other_uuids: str) -> None:
        self._processes = [_start(monitor_module, uuid, str(rapl.POWERCAP))]
        self._processes += [_start(monitor_module, other, "") for other in other_uuids]
        self._method = ""

    def ask(self, method: str, *arguments: float) -> None:
        """Start one of the watchers' methods, without waiting for its result."""
        self._method = method
        for process in self._processes:
            print(json.dumps([method, arguments]), file=process.stdin, flush=True)

    def has_answered(self) -> bool:
        """Return whether `answer` would return without waiting."""
        return all(_is_readable(process.stdout) for process in self._processes)

    def answer(self) -> Any:
        """Wait for the result of the last `ask`. Raises NoMeter if the sensors cannot be read."""
        values = [_answer_of(process) for process in self._processes]
        if len(values) == 1 or self._method == "counter_covers":
            return values[0]
        if self._method == "idle":
            sources, watts = zip(*values, strict=True)
            return " and ".join(sorted(set(sources))), sum(watts)
        return sum_of_gpus(values)

    def close(self) -> None:
        """End the watchers, even in the middle of a window."""
        for process in self._processes:
            process.kill()  # closing its pipe is not enough if the backend has forked
            process.communicate()


def _start(monitor_module: str, uuid: str, powercap: str) -> Any:
    arguments = str(PACKAGE.parent), monitor_module, uuid, powercap, *map(str, sys.path)
    return subprocess.Popen(
        [sys.executable, "-P", "-c", _START, *arguments],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )


def _answer_of(process: Any) -> Any:
    line = process.stdout.readline()
    if not line:
        raise RuntimeError("the process that reads the meter has died")
    error, value = json.loads(line)
    if error:
        raise NoMeter(error)
    return value


def _is_readable(stream: Any) -> bool:
    poll = select.poll()  # unlike select.select, it takes any descriptor's number
    poll.register(stream, select.POLLIN)
    return bool(poll.poll(0))


def _sleep(seconds: float) -> None:
    if select.select([sys.stdin], [], [], seconds)[0]:  # the measuring process has closed the pipe
        raise SystemExit


def serve(monitor_module: str, uuid: str, powercap: str) -> None:
    """In a watcher's process: answer each call that arrives on the standard input."""
    from kernelwatt.measure.power.counter import CounterError
    from kernelwatt.measure.power.host import GpuAndHostWatcher, HostWatcher
    from kernelwatt.measure.power.watcher import Watcher
    from kernelwatt.runtimes.base import NoReading

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the measuring process
    clock = time.monotonic, _sleep
    watcher: object = HostWatcher(Path(powercap), *clock)
    wording = "no meter: {} (see kernelwatt doctor)"
    if monitor_module:
        gpu = import_module(monitor_module).Monitor(uuid)
        watcher = (
            GpuAndHostWatcher(gpu, Path(powercap), *clock) if powercap else Watcher(gpu, *clock)
        )
        wording = "the GPU's meter cannot be read ({})"
    for line in sys.stdin:
        method, arguments = json.loads(line)
        try:
            reply = "", getattr(watcher, method)(*arguments)
        except (NoReading, CounterError) as error:
            reply = wording.format(error), None
        print(json.dumps(reply), flush=True)
