"""Run a command on Linux so that none of its processes outlives it, or the process that asked.

    python guard.py PARENT_PID GRACE_S COMMAND...

The guard is a subreaper (see prctl(2)): a descendant whose parent dies becomes the guard's child,
even if it has called setsid. The guard sleeps until the command ends, its own parent dies or it
gets SIGTERM. It then kills its children until none is left, and prints the command's exit status,
which is negative for a signal. The command's own output goes to standard error.

This file is run as a script that imports little, because every cell waits for it to start.
"""

import ctypes
import os
import signal
import sys
import time

_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER = 1, 36
_STOP_SIGNALS = signal.SIGTERM, signal.SIGHUP, signal.SIGINT
_CANNOT_START = 127


def signal_on_death_of(parent: int, number: int) -> None:
    """Have the kernel signal this process when its parent dies, or exit if it has died already."""
    _prctl(_PR_SET_PDEATHSIG, number)
    if os.getppid() != parent:
        os._exit(128 + number)


def adopt_orphans() -> None:
    """Become the parent of any descendant whose own parent dies."""
    _prctl(_PR_SET_CHILD_SUBREAPER, 1)


def kill_descendants() -> None:
    """Kill this process's children, and then the orphans that it adopts, until none is left.

    A pid is only signalled after waitid has confirmed that it is a child. Nothing else can
    take that pid until this process has waited for it, so no other process can be hit.
    """
    while _has_children():
        pids = [int(name) for name in os.listdir("/proc") if name.isdigit()]  # noqa: PTH208
        if not sum(map(_kill_if_child, pids)):
            return  # those that are left belong to another user, as after sudo
        os.wait()  # for any child, because one that is being traced must wait for its tracer


def _has_children() -> bool:
    try:
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return False
    return True


def _kill_if_child(pid: int) -> bool:
    try:
        os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT)
        os.kill(pid, signal.SIGKILL)
    except (ChildProcessError, PermissionError):
        return False
    return True


def _prctl(option: int, value: int) -> None:
    ctypes.CDLL(None).prctl(option, *map(ctypes.c_ulong, (value, 0, 0, 0)))


def _start_guarded_child(parent: int, grace_s: float) -> None:
    """Fork, and return in the child. This process guards the child, and then exits."""
    signal_on_death_of(parent, signal.SIGTERM)
    adopt_orphans()
    if child := os.fork():
        status = _wait_for(child, grace_s)
        kill_descendants()
        try:
            os.write(1, b"%d\n" % status)
        finally:  # the reader may be dead
            os._exit(0)


def _wait_for(child: int, grace_s: float) -> int:
    """Return the child's exit status. If told to stop, give it `grace_s` seconds to end."""
    while signal.sigwait([signal.SIGCHLD, *_STOP_SIGNALS]) == signal.SIGCHLD:
        if (status := _status_if_ended(child)) is not None:
            return status
    os.kill(child, signal.SIGTERM)
    deadline = time.monotonic() + grace_s
    while (left_s := deadline - time.monotonic()) > 0 and _status_if_ended(child) is None:
        signal.sigtimedwait([signal.SIGCHLD], left_s)
    return -signal.SIGTERM


def _status_if_ended(child: int) -> int | None:
    """Reap the children that have ended, and return the exit status of `child` if it is one."""
    while (ended := os.waitpid(-1, os.WNOHANG))[0]:
        if ended[0] == child:
            return os.waitstatus_to_exitcode(ended[1])
    return None


def continue_under_guards(parent: int, grace_s: float, count: int) -> None:
    """Turn this process into `count` nested guards, and return in the child of the innermost."""
    awaited = signal.SIGCHLD, *_STOP_SIGNALS
    signal.pthread_sigmask(signal.SIG_SETMASK, awaited)
    for number in awaited:
        signal.signal(number, signal.SIG_DFL)
    for _ in range(count):
        guard = os.getpid()
        _start_guarded_child(parent, grace_s)
        parent = guard
    signal_on_death_of(parent, signal.SIGKILL)
    os.setsid()  # so that the command cannot hit a guard by signalling its own process group
    signal.pthread_sigmask(signal.SIG_SETMASK, ())


def main(parent: int, grace_s: float, command: list[str]) -> None:
    """Run the command under two guards, so that either cleans up if the other is killed."""
    continue_under_guards(parent, grace_s, count=2)
    os.dup2(2, 1)
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execvp(command[0], command)
    except OSError as error:
        print(f"cannot start {command[0]!a}: {error.strerror}", file=sys.stderr, flush=True)
        os._exit(_CANNOT_START)


if __name__ == "__main__":
    main(int(sys.argv[1]), float(sys.argv[2]), sys.argv[3:])
