"""Find the measurements that a claim's operands select."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import product
from typing import Any

from kernelwatt.analysis.groups import origin_and_device
from kernelwatt.analysis.measurements import (
    GPU_ENERGIES,
    HOST_ENERGIES,
    MeasuredValue,
    Measurements,
)
from kernelwatt.analysis.unranked import is_ranked
from kernelwatt.records.claim import QUANTITIES, Operand
from kernelwatt.records.device_names import is_model
from kernelwatt.records.key import Axes, comparable_params, group_by
from kernelwatt.records.schema import Record

Series = dict[int, MeasuredValue]
"""An operand's measurements by n, in order of n.

An operand may list several backends. It then has the best of their values at each size, and only
the sizes at which all of them were measured. If one of them is unranked at a size, the best is not
known, and the series holds that unranked measurement.
"""


def candidate_series(operands: list[Operand], measurements: Measurements) -> Iterator[list[Series]]:
    """Yield one series for each operand, for every device on which all operands have one.

    The operands are all the study's own or all included, unless they name different GPU models.
    """
    found = [_measurements(operand, measurements) for operand in operands]
    words = [operand["device"].casefold() for operand in operands]
    names_models = len(set(words) - {"auto", "cpu", "gpu"}) > 1
    pools = _by_machines(words, found) if names_models else _by_device(found, measurements)
    for pool in pools:
        if all(series := list(map(_series, operands, pool))):
            yield series


def why_missing(operands: list[Operand], measurements: Measurements) -> str:
    """Explain why a claim with these operands has no result."""
    for operand in operands:
        there = {
            measurement.cell["backend"] for measurement in _measurements(operand, measurements)
        }
        if absent := [backend for backend in operand["backends"] if backend not in there]:
            where = "" if operand["device"] == "auto" else f" on {operand['device']}"
            lacking = f"the {QUANTITIES[operand['of']][0]} of {', '.join(absent)}{where}"
            return f"it lacks {lacking}{_host_energy_hint(operand, absent, measurements)}"
    return "its cells were not measured at enough common sizes on one machine"


def _host_energy_hint(operand: Operand, absent: list[str], measurements: Measurements) -> str:
    """Return the end of a message that names the quantity to use for the energy of CPU cells."""
    if host := dict(zip(GPU_ENERGIES, HOST_ENERGIES, strict=True)).get(operand["of"]):
        found = _measurements({**operand, "backends": absent, "of": host}, measurements)
        if any(measurement.cell["device_kind"] == "cpu" for measurement in found):
            return f": {operand['of']} is a GPU's energy, and a CPU cell has {host}"
    return ""


def _measurements(operand: Operand, measurements: Measurements) -> list[MeasuredValue]:
    cells = (cell for cell in measurements.timed if _selects(operand, cell))
    return [
        measurement for cell in cells if (measurement := measurements.read(cell, operand["of"]))
    ]


def _selects(operand: Operand, cell: Record) -> bool:
    (smallest, largest), device = operand["sizes"], operand["device"]
    return (
        (cell["workload"], cell["precision"]) == (operand["workload"], operand["precision"])
        and cell["backend"] in operand["backends"]
        and smallest <= cell["n"] <= largest
        and cell["protocol"]["name"] == operand["protocol"]
        and comparable_params(cell["params"]) == operand["params"]
        and _has_axes(operand, cell)
        and (device in ("auto", cell["device_kind"]) or is_model(device, cell["device"]))
    )


def _has_axes(operand: Mapping[str, Any], cell: Record) -> bool:
    """Return whether each axis has a value that the operand lists, or else its default."""
    axes = Axes.of(cell)._asdict()
    # An operand's ranks apply only to its MPI backends, and None among them stands for n.
    ranks = axes.pop("ranks")
    if "mpi" in cell and ranks not in [count or cell["n"] for count in operand["ranks"]]:
        return False
    if cell["device_kind"] != "cpu":  # likewise, its threads apply only to CPU cells
        axes.pop("threads", None)
    defaults = Axes._field_defaults
    return all(value in (operand.get(name) or [defaults[name]]) for name, value in axes.items())


def _by_device(
    found: list[list[MeasuredValue]], measurements: Measurements
) -> Iterator[list[list[MeasuredValue]]]:
    """Yield the operands' measurements for each GPU, and each CPU that shared a bundle with it."""
    bundles = group_by(measurements.machines, lambda machine: machine[0]).values()
    for origin in sorted({m.cell.get("origin", "") for own in found for m in own}):
        there = [
            _prefer_gpus(m for m in own if m.cell.get("origin", "") == origin) for own in found
        ]
        cells = [measurement.cell for own in there for measurement in own]
        kinds = group_by(cells, lambda cell: cell["device_kind"] == "gpu").values()
        for devices in product(*(dict.fromkeys(cell["device"] for cell in own) for own in kinds)):
            if any(set(devices) <= {device for _, device in own} for own in bundles):
                yield [[m for m in own if m.cell["device"] in devices] for own in there]


def _prefer_gpus(measurements: Iterable[MeasuredValue]) -> list[MeasuredValue]:
    """Drop the CPU measurements of each backend that also ran on a GPU."""
    by_backend = group_by(measurements, lambda measurement: measurement.cell["backend"]).values()
    preferred = ([m for m in own if m.cell["device_kind"] == "gpu"] or own for own in by_backend)
    return [measurement for own in preferred for measurement in own]


def _by_machines(
    words: list[str], found: list[list[MeasuredValue]]
) -> Iterator[list[list[MeasuredValue]]]:
    """Yield the operands' measurements for each way to match their GPU models to machines.

    `words` holds each operand's `device`, such as "h100". Different words get different devices.
    """
    machines: dict[str, set[tuple[str, str]]] = {}
    for word, own in zip(words, found, strict=True):
        machines.setdefault(word, set()).update(origin_and_device(m.cell) for m in own)
    for chosen in product(*map(sorted, machines.values())):
        if len({device for _, device in chosen}) == len(chosen):
            of_word = dict(zip(machines, chosen, strict=True))
            yield [
                [m for m in own if origin_and_device(m.cell) == of_word[word]]
                for word, own in zip(words, found, strict=True)
            ]


def _series(operand: Operand, found: list[MeasuredValue]) -> Series:
    best = max if operand["of"] == "rate" else min
    return {
        n: best([m for m in own if not is_ranked(m.cell)] or own, key=lambda m: m.value)
        for n, own in sorted(group_by(found, lambda measurement: measurement.cell["n"]).items())
        if {measurement.cell["backend"] for measurement in own} == set(operand["backends"])
    }
