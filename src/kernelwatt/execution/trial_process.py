"""Try variants in a shared process, and replace that process when a variant breaks it."""

import json
import socket
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO

from kernelwatt.execution import cell_process
from kernelwatt.measure.job import Job
from kernelwatt.measure.tuning.trial import trial_of
from kernelwatt.planning.fingerprints import fingerprint
from kernelwatt.records.search import Trial, Variant

EXIT_S = 10.0
"""How long a process that has closed its socket may take to end."""
POLL_S = 1e-3
"""How long to wait for a process that has timed out. With 0, its socket would be non-blocking."""


class TrialProcess:
    """The worker's end of `measure/tuning/process.py`. The caller closes it.

    Each variant gets a subfolder of `folder` for what it compiles.
    """

    def __init__(self, search: Job, folder: Path, log: IO[str]) -> None:
        self._folder = folder
        self._job: Job = {**search, "process": "kernelwatt.measure.tuning.process", "templates": []}
        self._log, self._running = log, ExitStack()
        self._process: cell_process.Process | None = None

    def start(self) -> None:
        """Start the process unless it is running. It opens the device, and then waits."""
        if self._process:
            return
        self._connection, theirs = socket.socketpair()
        with theirs:
            environment = cell_process.environment_for(self._job)
            started = cell_process.started(self._job, self._log, environment, theirs.fileno())
            self._process = self._running.enter_context(started)
        self._running.enter_context(self._connection).settimeout(self._job["timeout_s"])
        self._answers = self._running.enter_context(self._connection.makefile())
        self._is_fresh = True

    def close(self) -> None:
        """End the process, if there is one."""
        self._process = None
        self._running.close()

    def run(self, variant: Variant, library: str) -> Trial:
        """Try a variant, with the path of its compiled library or "".

        An earlier variant may have damaged the process. So if this one is wrong or fails, that
        counts only once it has done so as the first in a fresh process.
        """
        self.start()
        was_fresh, self._is_fresh = self._is_fresh, False
        trial = self._ask(variant, library)
        if was_fresh or trial["status"] in ("ok", "timeout"):
            return trial
        self.close()
        return self.run(variant, library)

    def _ask(self, variant: Variant, library: str) -> Trial:
        assert self._process
        line, wait_s, cache = "", EXIT_S, self._folder / fingerprint(variant)
        try:
            with suppress(ConnectionError):
                request = json.dumps({"tunables": variant, "library": library, "cache": str(cache)})
                self._connection.sendall(f"{request}\n".encode())
                line = self._answers.readline()
        except TimeoutError:
            wait_s = POLL_S
        if not line:
            outcome = self._process.outcome(wait_s)
            self.close()
            return trial_of(variant, outcome)
        answer: tuple[Trial, bool] = json.loads(line)
        trial, is_usable = answer
        if not is_usable:
            self.close()
        return trial
