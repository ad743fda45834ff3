"""The file in which a search notes each trial, so that it can go on after being killed."""

import json
import shutil
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from kernelwatt.measure.job import Job
from kernelwatt.records.files import errors_named, write_atomically
from kernelwatt.records.search import Trial


class Journal:
    """One line with the time at which the search started, and then a line for each trial.

    It lies in the job's compile cache, so it is discarded too if a source changes under a trial.
    """

    def __init__(self, job: Job) -> None:
        self.folder = Path(job["compile_cache"], job["name"])
        """Holds the file, and whatever else is needed only until the search ends."""
        self._path = self.folder / "trials.jsonl"
        lines = []
        with suppress(OSError, ValueError):  # a kill may have cut off the last line
            for line in self._path.read_bytes().splitlines():
                lines.append(json.loads(line))
        lines = lines or [datetime.now(UTC).isoformat(timespec="milliseconds")]
        write_atomically(self._path, "".join(f"{json.dumps(own)}\n" for own in lines).encode())
        self.started_at: str = lines[0]
        self.trials: list[Trial] = lines[1:]

    def add(self, trial: Trial) -> None:
        """Note a trial, in `trials` and in the file."""
        self.trials.append(trial)
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with errors_named(self._path), self._path.open("a") as file:
            file.write(f"{json.dumps(trial)}\n")

    def remove(self) -> None:
        """Delete the folder, once the search's record is stored."""
        shutil.rmtree(self.folder, ignore_errors=True)
