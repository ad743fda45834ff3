"""An energy record's loops, and what should make a reader wary of them."""

from collections.abc import Iterable, Iterator
from typing import Any

from kernelwatt.analysis import teams
from kernelwatt.analysis.groups import machine
from kernelwatt.records.energy import Loop
from kernelwatt.records.key import group_by
from kernelwatt.records.schema import Record

LARGEST_UNCERTAINTY = LARGEST_DRIFT = 0.05
BUSY = 0.9
"""A loop of runs that keeps the card busy for less of the time is held up by the host."""


def loops(record: Record | None) -> dict[str, Loop]:
    """Those of `kernel`, `total` and `restore` that a record has."""
    energy: Any = record.get("energy", {}) if record else {}
    return {scope: energy[scope] for scope in ("kernel", "total", "restore") if scope in energy}


def why_missing(record: Record) -> str:
    """Why there is no energy of the kernel alone, or ""."""
    if "restore" in loops(record) and "kernel" not in loops(record):
        return "its kernel's energy is lost in that of restoring its input"
    return record["reason"]


def doubts(record: Record | None) -> Iterator[str]:
    own = loops(record)
    if record and any(teams.shared_its_card(record, x["other_processes"]) for x in own.values()):
        yield "shared the card with another process, whose energy is counted too"
    for scope, loop in own.items():
        if (share := loop["uncertainty_j"] / loop["joules_per_unit"]) > LARGEST_UNCERTAINTY:
            yield f"has its {scope} energy uncertain by {share:.0%}"
    utilisation = own["kernel"]["utilisation"] if "kernel" in own else None
    if utilisation is not None and utilisation < BUSY and "restore" not in own:
        yield (
            f"kept the card busy for only {utilisation:.0%} of its loop,"
            " so its kernel's energy includes idle gaps"
        )


def drifts(records: Iterable[Record]) -> Iterator[str]:
    """Figures of one card are comparable only if it idled alike before each."""
    for (_, device), own in group_by((r for r in records if "energy" in r), machine).items():
        idle_w = [record["energy"]["idle_power_w"] for record in own]
        if max(idle_w) > (1 + LARGEST_DRIFT) * min(idle_w):
            yield (
                f"{device} idled at {min(idle_w):.0f} to {max(idle_w):.0f} W before these"
                " measurements, so its state changed: was it hotter, or profiled in between?"
            )
