"""Run a command, and end every process that it has started."""

import os
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from kernelwatt.execution import guard

Wait = Callable[[float | None], int]
"""Waits for a process, and returns its exit status or raises `subprocess.TimeoutExpired`."""


def run(
    command: Sequence[str],
    log: IO[str],
    environment: dict[str, str],
    timeout_s: float | None,
    grace_s: float = 0,
    folder: Path | None = None,
) -> int:
    """Run the command and return its exit status, which is negative if a signal ended it.

    On Linux, all of the command's descendants are dead when this returns or raises, and they also
    die if this process is killed. Elsewhere, one that has left the command's process group may
    live on, and so may all of them if this process is killed.

    Args:
        command: The program and its arguments.
        log: The file for its output.
        environment: All of its environment variables.
        timeout_s: The time after which to end it, or None.
        grace_s: The time between SIGTERM and SIGKILL, if it has to be ended.
        folder: The folder to run it in, if not the working folder.

    Raises:
        subprocess.TimeoutExpired: The command was still running at `timeout_s`.
    """
    with started(command, log, environment, grace_s, folder=folder) as wait:
        return wait(timeout_s)


@contextmanager
def started(
    command: Sequence[str],
    log: IO[str],
    environment: dict[str, str],
    grace_s: float = 0,
    stdin: int = subprocess.DEVNULL,
    folder: Path | None = None,
) -> Iterator[Wait]:
    """Start the command as `run` does. Its processes are ended when the context is left."""
    is_guarded = sys.platform == "linux"
    prefix = sys.executable, "-P", "-S", guard.__file__, str(os.getpid()), str(grace_s)
    with subprocess.Popen(
        [*prefix, *command] if is_guarded else command,
        stdin=stdin,
        stdout=subprocess.PIPE if is_guarded else log,
        stderr=log,
        env=environment,
        cwd=folder,
        start_new_session=True,  # out of reach of a signal to this process's group
    ) as child:

        def wait(timeout_s: float | None) -> int:
            # The pipe closes when the guards have ended, so nothing polls.
            statuses = child.communicate(timeout=timeout_s)[0]
            return child.returncode or int((statuses or b"0").split()[0])

        try:
            yield wait
        finally:
            if is_guarded:
                child.terminate()
                child.wait()
            else:
                _kill_group(child, grace_s)


def _kill_group(child: "subprocess.Popen[bytes]", grace_s: float) -> None:
    import psutil

    if grace_s and child.poll() is None:
        child.terminate()
        with suppress(subprocess.TimeoutExpired):
            child.wait(grace_s)
    if child.poll() is None:  # a profiler starts its target in another process group
        with suppress(psutil.Error):
            for descendant in psutil.Process(child.pid).children(recursive=True):
                with suppress(psutil.Error):
                    descendant.kill()
    # A pid is not reused while its group has members. So once the child has been waited for, a
    # process with its pid is a stranger.
    if child.returncode is None or not psutil.pid_exists(child.pid):
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, signal.SIGKILL)
    child.wait()
