"""A process that imports libraries once, and forks a child for each request to run a module.

    python -m kernelwatt.execution.fork_server FOLDER MODULE [LIBRARY...]

Its standard input is a listening socket. It never opens a device or runs a backend, so each child
starts from the same clean state and makes its own CUDA context. It ends when the process that owns
FOLDER does (see `fork_servers`), or on an empty request.
"""

import gc
import marshal
import os
import runpy
import select
import shutil
import signal
import socket
import sys
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import TextIO

from kernelwatt.execution import fork_client, guard
from kernelwatt.measure import preloading


def serve(folder: Path, module: str, libraries: list[str]) -> list[str]:
    """Answer requests. This returns only in a child, with the command that it is to run."""
    owner = os.open(folder / fork_client.OWNER_PIPE, os.O_RDONLY | os.O_NONBLOCK)
    gc.disable()  # imports leave no garbage, and searching for it slows them down
    import_module(module)
    del sys.modules[module]  # each child runs it as __main__
    if not preloading.preload(libraries):
        os._exit(0)
    gc.freeze()  # or each child's collections would copy these pages
    gc.enable()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # leaves no zombies
    listener = socket.socket(fileno=os.dup(0))
    while _is_alive(owner):
        if listener.fileno() not in select.select([listener.fileno(), owner], [], [])[0]:
            continue
        with listener.accept()[0] as connection:
            size, streams, _, _ = socket.recv_fds(connection, 4, 3)
            if not size:
                os._exit(0)
            if not os.fork():
                listener.close()
                return _start(connection, int.from_bytes(size), streams, owner)
            for stream in streams:
                os.close(stream)
    shutil.rmtree(folder, ignore_errors=True)  # its owner may have been killed
    os._exit(0)


def _is_alive(owner: int) -> bool:
    try:
        return bool(os.read(owner, 1))
    except BlockingIOError:
        return True


def _start(connection: socket.socket, size: int, streams: list[int], owner: int) -> list[str]:
    """Fork the requested process and return in it. This process stays to watch it."""
    request = connection.recv(size, socket.MSG_WAITALL)
    command, environment, folder, is_guarded = marshal.loads(request)
    connection.sendall(fork_client.ACCEPTED)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    if is_guarded:
        guard.adopt_orphans()
    from_child, to_parent = os.pipe()
    parent = os.getpid()
    if child := os.fork():
        os.close(to_parent)
        # The pipe becomes readable when the child ends, and the others when it is to be ended.
        if from_child not in select.select([from_child, connection.fileno(), owner], [], [])[0]:
            os.kill(child, signal.SIGTERM)
        _send_status(child, from_child, connection)
    connection.close()
    if is_guarded:
        os.dup2(to_parent, 1)
        os.close(to_parent)
        guard.continue_under_guards(parent, 0, count=1)
    else:
        guard.signal_on_death_of(parent, signal.SIGTERM)
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
    for descriptor in (*streams, from_child, owner):
        os.close(descriptor)
    sys.stdout, sys.stderr = _reopened(sys.stdout), _reopened(sys.stderr)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    preloading.after_fork()
    return list(command)


def _reopened(stream: TextIO) -> TextIO:
    """Return a new object for a standard stream. The old one still takes it for /dev/null."""
    return os.fdopen(stream.fileno(), "w", 1, stream.encoding, stream.errors, closefd=False)


def _send_status(child: int, from_child: int, connection: socket.socket) -> None:
    """Wait for the child, send the exit status, and exit. A guard prints its own child's."""
    own_status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    guard.kill_descendants()
    with suppress(OSError):
        connection.sendall(os.read(from_child, 64) or b"%d" % own_status)
        connection.shutdown(socket.SHUT_RDWR)
    os._exit(0)


if __name__ == "__main__":
    sys.argv = serve(Path(sys.argv[1]), sys.argv[2], sys.argv[3:])
    runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
