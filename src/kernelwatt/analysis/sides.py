"""Find the cells that a claim's sides speak of."""

from collections.abc import Iterable, Iterator
from itertools import product

from kernelwatt.analysis.groups import machine, set_params
from kernelwatt.analysis.readings import Reading, Readings
from kernelwatt.records.claim import QUANTITIES, Operand
from kernelwatt.records.device_names import is_model
from kernelwatt.records.key import group_by
from kernelwatt.records.schema import Record

Series = dict[int, Reading]
"""A side's best reading at each size where all its backends have one, in order of size."""


def arenas(sides: list[Operand], readings: Readings) -> Iterator[list[Series]]:
    """The sides' series on each device that has them all.

    Sides come from one bundle, unless they name different models.
    """
    found = [_readings(side, readings) for side in sides]
    words = [side["device"].casefold() for side in sides]
    names_models = len(set(words) - {"auto", "cpu", "gpu"}) > 1
    pools = _by_machines(words, found) if names_models else _by_device(found)
    for pool in pools:
        if all(series := list(map(_series, sides, pool))):
            yield series


def lacking(sides: list[Operand], readings: Readings) -> str:
    """Why there is no arena, or none with the sizes that are needed."""
    for side in sides:
        there = {reading.cell["backend"] for reading in _readings(side, readings)}
        if absent := [backend for backend in side["backends"] if backend not in there]:
            where = "" if side["device"] == "auto" else f" on {side['device']}"
            return f"it lacks the {QUANTITIES[side['of']][0]} of {', '.join(absent)}{where}"
    return "its cells were not measured at enough common sizes, on one device and in one bundle"


def _readings(side: Operand, readings: Readings) -> list[Reading]:
    cells = (cell for cell in readings.cells if _is_of(side, cell))
    return [reading for cell in cells if (reading := readings.read(cell, side["of"]))]


def _is_of(side: Operand, cell: Record) -> bool:
    (least, greatest), device = side["sizes"], side["device"]
    return (
        (cell["workload"], cell["precision"]) == (side["workload"], side["precision"])
        and cell["backend"] in side["backends"]
        and least <= cell["n"] <= greatest
        and cell["protocol"]["name"] == side["protocol"]
        and set_params(cell) == side["params"]
        and ("mpi" not in cell or cell["ranks"] in [r or cell["n"] for r in side["ranks"]])
        and (device in ("auto", cell["device_kind"]) or is_model(device, cell["device"]))
    )


def _by_device(found: list[list[Reading]]) -> Iterator[list[list[Reading]]]:
    """A side's backend that ran on a card takes each card in turn. Any other takes the host."""
    for origin in sorted({r.cell.get("origin", "") for own in found for r in own}):
        there = [_on_cards(r for r in own if r.cell.get("origin", "") == origin) for own in found]
        cells = [reading.cell for own in there for reading in own]
        kinds = group_by(cells, lambda cell: cell["device_kind"] == "gpu").values()
        for devices in product(*(dict.fromkeys(cell["device"] for cell in own) for own in kinds)):
            yield [[r for r in own if r.cell["device"] in devices] for own in there]


def _on_cards(readings: Iterable[Reading]) -> list[Reading]:
    """Less the host's readings of a backend that also ran on a card."""
    by_backend = group_by(readings, lambda reading: reading.cell["backend"]).values()
    preferred = ([r for r in own if r.cell["device_kind"] == "gpu"] or own for own in by_backend)
    return [reading for own in preferred for reading in own]


def _by_machines(words: list[str], found: list[list[Reading]]) -> Iterator[list[list[Reading]]]:
    """Every way to give each word a machine of its own."""
    machines: dict[str, set[tuple[str, str]]] = {}
    for word, own in zip(words, found, strict=True):
        machines.setdefault(word, set()).update(machine(reading.cell) for reading in own)
    for chosen in product(*map(sorted, machines.values())):
        if len({device for _, device in chosen}) == len(chosen):
            of_word = dict(zip(machines, chosen, strict=True))
            yield [
                [reading for reading in own if machine(reading.cell) == of_word[word]]
                for word, own in zip(words, found, strict=True)
            ]


def _series(side: Operand, found: list[Reading]) -> Series:
    best = max if side["of"] == "rate" else min
    return {
        n: best(own, key=lambda reading: reading.value)
        for n, own in sorted(group_by(found, lambda reading: reading.cell["n"]).items())
        if {reading.cell["backend"] for reading in own} == set(side["backends"])
    }
