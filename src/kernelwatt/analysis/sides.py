"""Find the cells that a claim's sides speak of."""

from collections.abc import Iterator

from kernelwatt.analysis.groups import group_by, machine
from kernelwatt.analysis.readings import Reading, Readings
from kernelwatt.cluster.models import is_model
from kernelwatt.records.claim import QUANTITIES, Side
from kernelwatt.records.format import Record, by_content

Series = dict[int, Reading]
"""A side's best reading at each size where all its backends have one, in order of size."""


def arenas(sides: list[Side], readings: Readings) -> Iterator[list[Series]]:
    """The sides' series on each device that has them all, the study's own first.

    Sides come from one bundle, unless they name different models.
    """
    found = [_readings(side, readings) for side in sides]
    if len({side["device"].casefold() for side in sides} - {"auto", "cpu", "gpu"}) > 1:
        pools = [list(map(_of_one_machine, sides, found))]
    else:
        pools = list(_by_device(found))
    for pool in pools:
        if all(series := list(map(_series, sides, pool))):
            yield series


def lacking(sides: list[Side], readings: Readings) -> str:
    """Why there is no arena, or none with the sizes that are needed."""
    for side in sides:
        there = {reading.cell["backend"] for reading in _readings(side, readings)}
        if absent := [backend for backend in side["backends"] if backend not in there]:
            where = "" if side["device"] == "auto" else f" on {side['device']}"
            return f"no such cell of {', '.join(absent)}{where} has its {QUANTITIES[side['of']][0]}"
    return "its cells were not measured at enough common sizes, on one device and in one bundle"


def _readings(side: Side, readings: Readings) -> list[Reading]:
    cells = (cell for cell in readings.cells if _is_of(side, cell))
    return [reading for cell in cells if (reading := readings.read(cell, side["of"]))]


def _is_of(side: Side, cell: Record) -> bool:
    (least, greatest), device = side["sizes"], side["device"]
    return (
        (cell["workload"], cell["precision"]) == (side["workload"], side["precision"])
        and cell["backend"] in side["backends"]
        and least <= cell["n"] <= greatest
        and cell["protocol"]["name"] == side["protocol"]
        and {k: v for k, v in by_content(cell["params"]).items() if v is not None} == side["params"]
        and ("mpi" not in cell or cell["ranks"] in [r or cell["n"] for r in side["ranks"]])
        and (device in ("auto", cell["device_kind"]) or is_model(device, cell["device"]))
    )


def _by_device(found: list[list[Reading]]) -> Iterator[list[list[Reading]]]:
    """A side that ran on a card takes each card in turn. One that did not takes the host."""
    cells = [reading.cell for own in found for reading in own]
    for origin, there in sorted(group_by(cells, lambda cell: cell.get("origin", "")).items()):
        own = [[r for r in side if r.cell.get("origin", "") == origin] for side in found]
        cards = dict.fromkeys(cell["device"] for cell in there if cell["device_kind"] == "gpu")
        hosts = dict.fromkeys(cell["device"] for cell in there if cell["device_kind"] != "gpu")
        on_card = [any(r.cell["device_kind"] == "gpu" for r in side) for side in own]
        for card in cards or [""]:
            for host in [""] if all(on_card) else hosts:
                yield [
                    [r for r in side if r.cell["device"] == (card if is_on_card else host)]
                    for side, is_on_card in zip(own, on_card, strict=True)
                ]


def _of_one_machine(side: Side, found: list[Reading]) -> list[Reading]:
    """The study's own, or else that which was measured last."""

    def preference(own: list[Reading]) -> tuple[bool, bool, str]:
        last = max(reading.cell.get("measured_at", "") for reading in own)
        return bool(_series(side, own)), "origin" not in own[0].cell, last

    return max(group_by(found, lambda r: machine(r.cell)).values(), key=preference, default=[])


def _series(side: Side, found: list[Reading]) -> Series:
    best = max if side["of"] == "rate" else min
    return {
        n: best(own, key=lambda reading: reading.value)
        for n, own in sorted(group_by(found, lambda reading: reading.cell["n"]).items())
        if {reading.cell["backend"] for reading in own} == set(side["backends"])
    }
