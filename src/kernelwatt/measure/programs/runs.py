"""Run a command once: time its process, read its output, and stop it at a deadline."""

import fcntl
import os
import re
import select
import shutil
import signal
import subprocess
import tempfile
import threading
from collections.abc import Collection, Mapping, Sequence
from contextlib import ExitStack, suppress
from errno import ENOEXEC
from pathlib import Path
from time import monotonic, perf_counter
from typing import NamedTuple

from kernelwatt.api.errors import quote
from kernelwatt.measure.programs import children
from kernelwatt.measure.programs.output import Found, Output

PIPE_BYTES = 2**20
MIN_READ_BYTES, NAP_MS = 4096, 2
"""After a shorter read than this, the reader naps. Else it would wake for each line that a program
flushes, and take the program's core."""
GRACE_S = 0.3
"""The time between SIGTERM and SIGKILL, in which an MPI launcher can end its ranks."""


class CannotStart(Exception):
    """A command could not be started. The message names the cause."""


class Run(NamedTuple):
    """What one run of a command did."""

    seconds: float
    """The time from the start of its process to the end."""
    status: int | None
    """Its exit status, which is negative for a signal, or None if the deadline stopped it."""
    peak_bytes: int | None
    """The peak resident memory of its largest process, if that was asked for."""
    found: dict[str, Found]
    """The matches of each pattern in its standard output."""
    stdout: Output
    stderr: Output


def executable_of(word: str, env: Mapping[str, str], folder: Path) -> Path:
    """Return the file that a command's first word names, or raise CannotStart."""
    if "/" in word:
        path = folder / word
        if os.path.isfile(path) and os.access(path, os.X_OK):  # noqa: PTH113
            return _unless_interpreter_is_missing(word, path)
        cause = "there is no such file"
        if os.path.exists(path):  # noqa: PTH110
            cause = "it is a folder" if path.is_dir() else "it is not executable (chmod +x)"
    else:
        search = os.pathsep.join(str(folder / entry) for entry in os.get_exec_path(env))
        if found := shutil.which(word, path=search):
            return _unless_interpreter_is_missing(word, Path(found))
        cause = "it is not on PATH"
        if os.path.isfile(folder / word):  # noqa: PTH113
            cause += f"; for the file of that name, write {quote('./' + word)}"
    raise CannotStart(f"cannot start {quote(word)}: {cause}")


def _unless_interpreter_is_missing(word: str, path: Path) -> Path:
    """Return the path, or name a cause for which the system would only say "not found"."""
    with suppress(OSError), path.open("rb") as file:
        named = re.match(rb"#![ \t]*(/[^ \t\n\0]*)", file.readline(256))
        if named and not os.access(named[1], os.F_OK):
            interpreter = quote(os.fsdecode(named[1]))
            fix = ": save it with Unix line ends" if named[1].endswith(b"\r") else ""
            cause = f"its first line names {interpreter}, which does not exist{fix}"
            raise CannotStart(f"cannot start {quote(word)}: {cause}")
    return path


def run(
    words: Sequence[str],
    env: Mapping[str, str],
    folder: Path,
    patterns: Collection[str] = (),
    deadline_s: float | None = None,
    with_memory: bool = False,
    under: Sequence[str] = (),
    discards_stdout: bool = False,
) -> Run:
    """Run a command in a folder. None of its processes is left when this returns or raises.

    Args:
        words: The command line.
        env: All its environment variables.
        folder: Its working folder, as an absolute path.
        patterns: What to search its standard output for.
        deadline_s: When to stop it, by `time.monotonic`.
        with_memory: Whether to measure its peak memory. That makes its time a little too long.
        under: A profiler's command line, which takes a file for the program's standard output
            and then the program. What the profiler prints counts as standard error.
        discards_stdout: Whether to send its standard output to /dev/null.
    """
    stdout, stderr = Output(patterns), Output()
    with ExitStack() as stack:
        (out, their_out), (err, their_err) = _pipe(stack), _pipe(stack)
        if discards_stdout:
            their_out = subprocess.DEVNULL
        elif under:
            fifo, out = _named_pipe(stack)
            words, their_out = [*under, fifo, *words], their_err
        executable = executable_of(words[0], env, folder)
        reader = _Reader({out: stdout, err: stderr}, deadline_s, _pipe(stack))
        reader.start()
        stack.callback(reader.stop)
        stack.enter_context(children.adopted())
        stack.callback(reader.forget_child)
        start_s = perf_counter()
        try:
            if with_memory:
                pid = children.start_small(words, env, folder, (their_out, their_err))
            else:
                pid = children.start(words, env, folder, (their_out, their_err), executable)
        except OSError as error:
            hint = "; a script needs a first line such as #!/bin/sh" * (error.errno == ENOEXEC)
            message = f"cannot start {quote(words[0])}: {error.strerror}{hint}"
            raise CannotStart(message) from None
        reader.child = pid
        os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT)  # its pid stays ours to signal
        seconds = perf_counter() - start_s
        reader.forget_child()
        children.signal_group(pid, signal.SIGKILL)
        _, status, usage = os.wait4(pid, 0)
    code = None if reader.has_stopped_child else os.waitstatus_to_exitcode(status)
    peak_bytes = (usage.ru_maxrss * 1024 or None) if with_memory else None
    return Run(seconds, code, peak_bytes, stdout.finish(), stdout, stderr)


def _pipe(stack: ExitStack) -> tuple[int, int]:
    ends = os.pipe()
    for end in ends:
        stack.callback(os.close, end)
    return ends


def _named_pipe(stack: ExitStack) -> tuple[str, int]:
    path = str(Path(stack.enter_context(tempfile.TemporaryDirectory()), "stdout"))
    os.mkfifo(path)
    descriptor = os.open(path, os.O_RDWR)
    stack.callback(os.close, descriptor)
    return path, descriptor


class _Reader(threading.Thread):
    """Empties a program's pipes, so that the main thread only has to wait for its end.

    It never waits for a pipe to close, because a process that cannot be killed may hold it open.
    """

    def __init__(
        self, outputs: dict[int, Output], deadline_s: float | None, wake: tuple[int, int]
    ) -> None:
        super().__init__(daemon=True)
        self._outputs, self._deadline_s, self._wake = outputs, deadline_s, wake
        self._lock = threading.Lock()
        self.child: int | None = None
        self.has_stopped_child = False
        for pipe in outputs:
            os.set_blocking(pipe, False)
            with suppress(OSError):  # the system may not allow so large a pipe
                fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, PIPE_BYTES)
        self._capacity = min(fcntl.fcntl(pipe, fcntl.F_GETPIPE_SZ) for pipe in outputs)
        self._is_pinned = len(os.sched_getaffinity(0)) < (os.cpu_count() or 1)

    def forget_child(self) -> None:
        with self._lock:
            self.child = None

    def stop(self) -> None:
        os.write(self._wake[1], b"\n")
        self.join()
        self._read()

    def run(self) -> None:
        anything, stopped = select.poll(), select.poll()
        stopped.register(self._wake[0], select.POLLIN)
        for pipe in (*self._outputs, self._wake[0]):
            anything.register(pipe, select.POLLIN)
        while True:
            left_s = None if self._deadline_s is None else self._deadline_s - monotonic()
            anything.poll(None if left_s is None else 1e3 * min(max(left_s, 0), 3600))
            if stopped.poll(NAP_MS if self._read() < MIN_READ_BYTES else 0):
                return
            if self._deadline_s is not None and monotonic() >= self._deadline_s:
                self._stop_child()

    def _read(self) -> int:
        size = 0
        for pipe, output in self._outputs.items():
            with suppress(BlockingIOError):
                data = os.read(pipe, PIPE_BYTES)
                # We hold a program up if its pipe fills, or if it is pinned to our cores.
                output.add(data, self._is_pinned or len(data) > self._capacity / 2)
                size += len(data)
        return size

    def _stop_child(self) -> None:
        with self._lock:
            if self.child:
                number = signal.SIGKILL if self.has_stopped_child else signal.SIGTERM
                self.has_stopped_child, self._deadline_s = True, monotonic() + GRACE_S
                children.signal_group(self.child, number)
