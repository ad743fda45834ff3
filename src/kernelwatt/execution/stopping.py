"""Stop a run's jobs at once on Ctrl-C or SIGTERM, on a full disk, or if Snakemake is killed.

Left alone, Snakemake would wait for its running jobs, and they would outlive it.
"""

import logging
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from kernelwatt.execution import guard, signals
from kernelwatt.execution.fork_client import PARENT_VARIABLE

STEPS_MODULE = "kernelwatt.execution.steps"
POLL_S = 0.1
_SIGNALS = signal.SIGINT, signal.SIGTERM

logger = logging.getLogger(__name__)


class Stopper:
    """Ends the jobs of the Snakemake in this process, so that it goes on to its `onerror`."""

    def __init__(self, workflow: Any, is_slurm: bool) -> None:
        os.environ[PARENT_VARIABLE] = str(os.getpid())
        self._workflow, self._is_slurm = workflow, is_slurm
        self._is_requested, self._is_over = threading.Event(), threading.Event()
        self.is_interrupted = False

    def start(self) -> None:
        """Take over Ctrl-C and SIGTERM. Call this just before Snakemake schedules its jobs."""
        threading.Thread(target=self._end_local_jobs, daemon=True).start()
        signals.handle(self._on_signal, *_SIGNALS)

    def stop(self) -> None:
        """Ask for the jobs to be ended. Any thread may call this."""
        was_requested = self._is_requested.is_set()
        self._is_requested.set()
        main = threading.main_thread()
        # The main thread itself may have left the scheduler, and nothing would catch the interrupt.
        if self._is_slurm and not was_requested and threading.current_thread() is not main:
            signal.pthread_kill(main.ident or 0, signal.SIGTERM)

    def finish(self) -> None:
        """Let Ctrl-C and SIGTERM end the process at once, now that no job is running."""
        self._is_over.set()
        self._is_requested.set()
        signals.handle(signal.SIG_DFL, *_SIGNALS)

    def _on_signal(self, *_: object) -> None:
        signals.handle(signal.SIG_DFL, *_SIGNALS)
        self.is_interrupted = not self._is_requested.is_set()
        self._is_requested.set()
        if self._is_slurm:
            raise KeyboardInterrupt  # on which Snakemake cancels the jobs that it has submitted

    def _end_local_jobs(self) -> None:
        import psutil

        self._is_requested.wait()
        if self.is_interrupted:
            logger.info("Interrupted. Stopping the jobs and saving what is finished ...")
        while not self._is_over.is_set():  # Snakemake may just be starting another job
            if not self._is_slurm and self._workflow.scheduler:
                self._workflow.scheduler.exit_gracefully()
            for child in psutil.Process().children():
                with suppress(psutil.Error):
                    if STEPS_MODULE in " ".join(child.cmdline()):
                        child.terminate()
            self._is_over.wait(POLL_S)


@contextmanager
def ending_with_snakemake() -> Iterator[None]:
    """Make a job exit on a signal and, on Linux, when its Snakemake dies.

    On Linux, a job that is ended or fails also leaves no process behind, such as a compiler.
    """
    is_linux = sys.platform == "linux"
    with signals.exiting_cleanly():
        if is_linux:
            guard.adopt_orphans()
            if snakemake := os.environ.pop(PARENT_VARIABLE, ""):
                guard.signal_on_death_of(int(snakemake), signal.SIGTERM)
        try:
            yield
        except BaseException:
            if is_linux:
                guard.kill_descendants()
            raise
