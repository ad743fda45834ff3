"""The progress file, through which a run's jobs tell the driver what they are measuring.

Jobs append one line of JSON when a cell starts and one when it ends. The file only feeds the
console, so a line that is lost or garbled, as can happen on NFS, costs nothing else.
"""

import json
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

FILE_NAME = "progress.jsonl"
PRIOR_S = 15
"""Seconds added to both the actual and the forecast time before their ratio is taken.

That ratio corrects the estimate of the time left, and this keeps one odd cell from upsetting it.
"""


class CellEvent(NamedTuple):
    """The start or the end of one cell, or a step of a search."""

    name: str
    """The name of the cell's record."""
    status: str = ""
    """The record's status, or "" if the cell has not ended."""
    detail: str = ""
    took_s: float | None = None
    """How long the cell's process ran, or None if there was none."""


def append(run: Path, event: CellEvent) -> None:
    """Add an event to the progress file in a run's folder."""
    with suppress(OSError), (run / FILE_NAME).open("a") as file:
        file.write(json.dumps(event) + "\n")


class Reader:
    """Follows the progress file, like `tail -f`."""

    def __init__(self, run: Path) -> None:
        self._path, self._offset = run / FILE_NAME, 0

    def new_events(self) -> list[CellEvent]:
        """Return the events that were added since the last call."""
        lines: list[bytes] = []
        with suppress(OSError), self._path.open("rb") as file:  # NFS refreshes a file on opening
            file.seek(self._offset)
            *lines, _unfinished = file.read().split(b"\n")
        self._offset += sum(len(line) + 1 for line in lines)
        events = []
        for line in lines:
            with suppress(ValueError, TypeError):
                events.append(CellEvent(*json.loads(line)))
        return events


class Countdown:
    """Counts finished cells, and corrects the forecast by how the run has gone so far."""

    def __init__(self, expected_s: dict[str, float], is_queued: bool) -> None:
        """`expected_s` is the forecast for each cell by its name, or 0 where there is none."""
        self.total = len(expected_s)
        self._pending, self._is_queued = dict(expected_s), is_queued
        self._expected_s = self._took_s = 0.0
        self._started_at: float | None = None

    @property
    def finished(self) -> int:
        """The number of cells that have ended."""
        return self.total - len(self._pending)

    def finish(self, name: str, took_s: float | None, now: float) -> None:
        """Count a cell as finished. One that Slurm runs a second time counts once."""
        expected_s = self._pending.pop(name, None)
        if expected_s is not None and took_s is not None:
            self._expected_s += expected_s
            self._took_s += took_s
            if self._started_at is None:
                self._started_at = now - took_s

    def remaining_s(self, now: float) -> float:
        """Return the time that the other cells should take, or 0 if there is no forecast."""
        # Locally, use the elapsed time, which also reflects Snakemake's overhead and GPUs that work
        # in parallel. On Slurm that would mostly be time in the queue, so add up the cells' own
        # times.
        if self._is_queued or self._started_at is None:
            spent_s = self._took_s
        else:
            spent_s = max(now - self._started_at, 0)
        return sum(self._pending.values()) * (spent_s + PRIOR_S) / (self._expected_s + PRIOR_S)
