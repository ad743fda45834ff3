"""Start a program in a session of its own, and end every process that it leaves (on Linux)."""

import ctypes
import os
import signal
import socket
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

_PR_SET_CHILD_SUBREAPER, _PR_GET_CHILD_SUBREAPER = 36, 37
_FORK_AND_WAIT = (
    "(read -r kernelwatt_pid kernelwatt_rest </proc/self/stat; echo $kernelwatt_pid >&0;"
    ' read -r kernelwatt_rest && exec "$@" </dev/null); exit'
)
"""A shell script that forks. The child reports its pid, and becomes the program when it is told."""


@contextmanager
def adopted() -> Iterator[None]:
    """Become the parent of every descendant whose own parent dies, and kill them all at the end."""
    prctl, before = ctypes.CDLL(None).prctl, ctypes.c_int()
    prctl(_PR_GET_CHILD_SUBREAPER, ctypes.byref(before), 0, 0, 0)
    prctl(_PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(1), 0, 0, 0)
    try:
        yield
    finally:
        _kill_children_in_other_sessions()
        prctl(_PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(before.value), 0, 0, 0)


def start(
    words: Sequence[str],
    env: Mapping[str, str],
    folder: Path,
    output: tuple[int, int],
    executable: Path | None = None,
    stdin: int = subprocess.DEVNULL,
) -> int:
    """Start a program, and return the pid to wait for. `output` is its stdout and its stderr."""
    child = subprocess.Popen(
        words,
        executable=executable,
        stdin=stdin,
        stdout=output[0],
        stderr=output[1],
        cwd=folder,
        env=env,
        start_new_session=True,
    )
    child.returncode = 0  # or the object would wait for it, and lose its status and its usage
    return child.pid


def start_small(
    words: Sequence[str], env: Mapping[str, str], folder: Path, output: tuple[int, int]
) -> int:
    """Start a program so that its peak memory is its own. Call this inside `adopted`.

    Linux counts in a process's peak what it held before its exec. For a child of this process, that
    is all of Python. So a shell forks the child, which holds about 1 MB, and we adopt it.
    """
    # A shell drops the variables whose names it could not use, such as bash's exported functions.
    odd = [f"{k}={v}" for k, v in env.items() if not (k.isascii() and k.isidentifier())]
    script = "/bin/sh", "-c", _FORK_AND_WAIT, "sh", *(["/usr/bin/env", "--", *odd] if odd else [])
    ours, theirs = socket.socketpair()
    with ours, theirs:
        shell = start([*script, *words], env, folder, output, stdin=theirs.fileno())
        theirs.close()
        reply = ours.recv(32)
        os.kill(shell, signal.SIGKILL)
        os.waitpid(shell, 0)
        if not reply.strip().isdigit():
            raise ChildProcessError(0, "/bin/sh could not fork, or /proc is not mounted")
        ours.sendall(b"\n")
    return int(reply)


def signal_group(pid: int, number: int) -> None:
    """Signal the process group of a child that has not been waited for."""
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(os.getpgid(pid), number)


def _kill_children_in_other_sessions() -> None:
    """Kill what programs have left, and then its orphans. A meter, in this session, is spared."""
    while _is_child(os.P_ALL, 0):
        pids = (int(name) for name in os.listdir("/proc") if name.isdigit())  # noqa: PTH208
        killed = []
        for pid in pids:
            if _is_child(os.P_PID, pid) and os.getsid(pid) != os.getsid(0):
                with suppress(PermissionError):  # it belongs to another user, as after sudo
                    os.kill(pid, signal.SIGKILL)
                    killed.append(pid)
        if not killed:
            return
        for pid in killed:
            os.waitpid(pid, 0)


def _is_child(kind: int, pid: int) -> bool:
    try:
        os.waitid(kind, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return False
    return True
