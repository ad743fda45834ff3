"""How far a run has come. Its jobs share one file, in which each cell has a slot of its own.

So a cell that Slurm runs again counts once, and without locks a clash can only miss a cell.
"""

import fcntl
import struct
import time
from contextlib import suppress
from pathlib import Path
from typing import IO, NamedTuple

from kernelwatt.measure.job import Ticket

PRIOR_S = 15
"""The forecast weighs as much as this much of the run, so that one odd cell cannot upset it."""
_LOCK_TRIES, _LOCK_POLL_S = 50, 0.01
_SLOT = struct.Struct("<3d")


class _Slot(NamedTuple):
    expected_s: float
    took_s: float = 0
    ended_at: float = 0


def begin(path: Path, expected_s: list[float], is_queued: bool) -> list[Ticket]:
    """A ticket for each cell. With no forecast, every time is 0."""
    path.write_bytes(b"".join(_SLOT.pack(*_Slot(seconds)) for seconds in expected_s))
    return [Ticket(path=str(path), slot=k, is_queued=is_queued) for k in range(len(expected_s))]


def finish(ticket: Ticket, took_s: float | None, now: float) -> str:
    """Count a cell, and say what is left, or "" if the file is lost.

    `took_s` is None if no process ran, which says nothing about the others' time.
    """
    try:
        with Path(ticket["path"]).open("r+b") as file:
            _lock(file)
            slots = list(map(_Slot._make, _SLOT.iter_unpack(file.read())))
            if not (own := slots[ticket["slot"]]).ended_at:
                own = _Slot(0, 0, now) if took_s is None else _Slot(own.expected_s, took_s, now)
                slots[ticket["slot"]] = own
                file.seek(ticket["slot"] * _SLOT.size)
                file.write(_SLOT.pack(*own))
        return _label(slots, ticket["is_queued"], now)
    except (OSError, IndexError, OverflowError, ValueError, struct.error):
        return ""


def roughly(seconds: float, is_short: bool = False) -> str:
    if seconds < 92.5:
        number, words = max(5 * round(seconds / 5), 5), ("s", "seconds")
    elif seconds < 99.5 * 60:
        number, words = round(seconds / 60), ("min", "minutes")
    else:
        return f"{seconds / 3600:.{int(seconds < 36000)}f} {'h' if is_short else 'hours'}"
    return f"{number} {words[0] if is_short else words[1]}"


def _label(slots: list[_Slot], is_queued: bool, now: float) -> str:
    ended = [slot for slot in slots if slot.ended_at]
    count = f"{len(ended)}/{len(slots)}"
    if not (left_s := sum(slot.expected_s for slot in slots if not slot.ended_at)):
        return f"[{count}]"
    if is_queued:  # the clock would tell of the queue
        spent_s = sum(slot.took_s for slot in ended)
    else:  # the clock also knows how many cards really work at once, and Snakemake's own time
        spent_s = max(now - min(slot.ended_at - slot.took_s for slot in ended), 0)
    left_s *= (spent_s + PRIOR_S) / (sum(slot.expected_s for slot in ended) + PRIOR_S)
    return f"[{count}, about {roughly(left_s, is_short=True)}{' of jobs' * is_queued} left]"


def _lock(file: IO[bytes]) -> None:
    """Until it is closed. No cell waits long for this, and Lustre may have no locks at all."""
    with suppress(OSError):
        for _ in range(_LOCK_TRIES):
            with suppress(BlockingIOError):
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                return
            time.sleep(_LOCK_POLL_S)
