"""Cells of several ranks: what to be wary of, and how their time falls as ranks are added."""

from collections.abc import Iterator
from typing import NamedTuple

from kernelwatt.analysis.groups import contender
from kernelwatt.records.key import group_by
from kernelwatt.records.schema import Record


class Step(NamedTuple):
    """One count of ranks, against the smallest that was measured."""

    record: Record
    speed_up: float
    efficiency: float

    @property
    def communicating(self) -> float:
        return self.record["mpi"]["communication_s"] / self.record["timing"]["kernel_s"]


def doubts(record: Record) -> Iterator[str]:
    if mpi := record.get("mpi"):
        if mpi["oversubscribed"]:
            yield f"had more ranks than cores ({record['ranks']} on {mpi['cores']})"
        if 0 < mpi["cards"] < record["ranks"]:
            yield f"had more ranks than cards ({record['ranks']} on {mpi['cards']})"


def shared_its_card(record: Record, other_processes: int | None) -> bool:
    """Whether that many are more than its own other ranks."""
    cards = record["mpi"]["cards"] if "mpi" in record else 1
    return (other_processes or 0) >= record["ranks"] / max(cards, 1)


def series(records: list[Record]) -> dict[tuple[str, str], list[Record]]:
    """One setting's ok cells by contender, in order of size. Those of n ranks are one series."""
    ordered = sorted(records, key=lambda record: record["n"])
    found = group_by(ordered, contender)
    diagonal = (r for r in ordered if "mpi" in r and r["ranks"] == r["n"])
    for (backend, device), own in group_by(diagonal, lambda r: (r["backend"], r["device"])).items():
        if len(own) > 1:
            found = {key: cells for key, cells in found.items() if cells[1:] or cells[0] not in own}
            found[f"{backend} (n ranks)", device] = own
    return found


def strong_scalings(records: list[Record]) -> list[list[Step]]:
    """Of one setting's ok cells: for each backend, device and size, the steps by ranks."""
    scalings = []
    ranked = sorted((r for r in records if "mpi" in r), key=lambda r: (r["n"], r["ranks"]))
    for own in group_by(ranked, lambda r: (r["backend"], r["device"], r["n"])).values():
        base = own[0]
        gains = [base["timing"]["kernel_s"] / record["timing"]["kernel_s"] for record in own]
        steps = zip(own, gains, strict=True)
        scalings.append([Step(r, gain, gain * base["ranks"] / r["ranks"]) for r, gain in steps])
    return scalings
