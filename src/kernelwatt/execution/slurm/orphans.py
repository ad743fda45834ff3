"""Slurm jobs outlive a driver that is killed. The next waits for them, and keeps their cells."""

import shutil
import sys
import time
from contextlib import suppress
from pathlib import Path

from kernelwatt.execution.slurm import client

POLL_S = 10
_MARK = "submitted"


def mark(run: Path) -> str:
    """Note that this run submits jobs. Returns what their names must hold."""
    (run / _MARK).touch()
    return _label(run)


def unmark(run: Path) -> None:
    (run / _MARK).unlink(missing_ok=True)


def wait(runs: Path) -> None:
    """Raises `slurm.Silent` rather than run a cell twice at once."""
    labels = [_label(mark.parent) for mark in runs.glob(f"*/{_MARK}")]
    has_told = False
    while labels and shutil.which("squeue"):
        if not (ids := _live(labels)):
            return
        if not has_told:
            has_told = True
            advice = f"to go on without them: scancel {' '.join(ids)}"
            print(f"Waiting for the Slurm jobs of an earlier run; {advice}", file=sys.stderr)
        time.sleep(POLL_S)


def cancel(run: Path) -> None:
    """On Ctrl-C, the plugin misses the jobs that it was just submitting."""
    with suppress(client.SlurmUnavailable):  # the next run will wait for them
        if (run / _MARK).exists() and (ids := _live([_label(run)])):
            client.ask("scancel", *ids)


def _live(labels: list[str]) -> list[str]:
    return [job for job, name in client.live_jobs().items() if any(own in name for own in labels)]


def _label(run: Path) -> str:
    return f"kernelwatt-{run.name}"
