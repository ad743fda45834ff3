"""Ask a fork server to run a module. As a script, this stands in for `python -m`:

    python fork_client.py MODULE ARGUMENT...

The script imports little, because every local Snakemake job waits for it to start.
"""

import marshal
import os
import signal
import socket
import sys

FOLDER_VARIABLE = "_KERNELWATT_FORK_SERVERS"
"""The environment variable that names the folder with the sockets of a run's fork servers."""
OWNER_PIPE = "owner"
"""A named pipe in that folder. The run holds it open, so its readers see when the run ends."""
ACCEPTED = b"+"
PARENT_VARIABLE = "_KERNELWATT_SNAKEMAKE_PID"
"""Snakemake's process ID, for a job that is its child. A forked job is not."""


def send(
    connection: socket.socket,
    command: list[str],
    environment: dict[str, str],
    streams: list[int],
    is_guarded: bool,
) -> None:
    """Ask for `python -m COMMAND...`, with the descriptors `streams` as stdin, stdout and stderr.

    The process gets SIGTERM if the connection closes. If it `is_guarded`, none of its descendants
    outlives it.
    """
    request = marshal.dumps((command, environment, os.getcwd(), is_guarded))  # noqa: PTH109
    socket.send_fds(connection, [len(request).to_bytes(4)], streams)
    connection.sendall(request)


def is_accepted(connection: socket.socket) -> bool:
    """Wait for the server. If it has ended instead of answering, the module has not been run."""
    try:
        return connection.recv(1) == ACCEPTED
    except ConnectionError:
        return False


def exit_status(connection: socket.socket) -> int:
    """Wait until all of the module's processes have ended. The status is negative for a signal."""
    statuses = connection.recv(64).split()
    return int(statuses[0]) if statuses else -signal.SIGKILL


def main(command: list[str]) -> None:
    """Run the module in the fork server that is named after it, or else in a new Python."""
    environment = {name: value for name, value in os.environ.items() if name != PARENT_VARIABLE}
    with socket.socket(socket.AF_UNIX) as connection:
        try:
            connection.connect(f"{os.environ[FOLDER_VARIABLE]}/{command[0]}")
            send(connection, command, environment, [0, 1, 2], is_guarded=False)
        except (KeyError, OSError):
            pass
        else:
            for number in (signal.SIGTERM, signal.SIGHUP):
                if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
                    signal.signal(number, lambda *_: connection.shutdown(socket.SHUT_WR))
            if is_accepted(connection):
                status = exit_status(connection)
                os._exit(status if status >= 0 else 128 - status)
    os.execv(sys.executable, [sys.executable, "-P", "-m", *command])


if __name__ == "__main__":
    main(sys.argv[1:])
