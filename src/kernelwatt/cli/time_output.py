"""Format what `kernelwatt time` measured: each command's values, their intervals and ratios."""

import math
import operator
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from tabulate import tabulate

from kernelwatt.analysis import energy, uncertainty, units
from kernelwatt.analysis.measurements import Measurements
from kernelwatt.analysis.ranking import rank
from kernelwatt.measure.programs.commands import Result
from kernelwatt.text import printable

UNCHECKED = "No answer was checked: a run only had to exit with status 0."


class Quantity(NamedTuple):
    """One measured value of one command."""

    value: float
    interval: tuple[float, float] | None
    format: Callable[[float], str]
    is_range: bool = False
    """Whether the interval spans the measured values. Otherwise it is a 95% interval."""


def text(results: list[Result]) -> str:
    """Return the output for commands that did not fail. Ratios are to the fastest of them."""
    measured = [dict(_quantities(result)) for result in results]
    fastest = min(measured, key=lambda own: own["time"].value)
    cells = [result.cell for result in results]
    measurements = Measurements(cells)
    winners = [own.cell for own in rank(map(measurements.kernel, cells)).winners]
    rows = [
        _row(name, own, None if quantities is fastest else fastest.get(name))
        for quantities in measured
        for name, own in quantities.items()
    ]
    lines = iter(tabulate(rows, tablefmt="plain", disable_numparse=True).splitlines())
    blocks = []
    for result, quantities in zip(results, measured, strict=True):
        runs = len(result.cell["timing"]["samples_s"])
        facts = [f"{runs} run{'s' * (runs != 1)}"]
        facts += [f"on {result.cell['device']}"] * (result.cell["device_kind"] == "gpu")
        if results[1:] and any(result.cell is winner for winner in winners):
            facts.append("tied for the fastest" if winners[1:] else "the fastest")
        title = f"{printable(result.cell['backend'])}  ({', '.join(facts)})"
        blocks.append("\n".join([title, *(f"  {next(lines)}".rstrip() for _ in quantities)]))
    return "\n\n".join([*blocks, "\n".join(_notes(results))])


def _quantities(result: Result) -> Iterator[tuple[str, Quantity]]:
    timing, usage = result.cell["timing"], result.cell["usage"]
    yield "time", Quantity(timing["kernel_s"], timing["interval_s"], units.seconds)
    for name, value, peaks in (
        ("peak memory", usage["peak_host_bytes"], result.peaks.host_bytes),
        ("GPU memory", usage["peak_device_bytes"], result.peaks.device_bytes),
    ):
        if value:
            ends = (min(peaks), max(peaks)) if peaks[1:] else None
            yield name, Quantity(value, ends, partial(units.prefixed, unit="B"), is_range=True)
    for name, read in (("GPU energy", energy.of_gpu), ("host energy", energy.of_host)):
        if consumed := read(result.energy, "total"):
            joules = consumed["joules_per_unit"]
            factor = math.exp(uncertainty.NORMAL_95 * uncertainty.energy(consumed).variance ** 0.5)
            interval = joules / factor, joules * factor
            yield name, Quantity(joules, interval, partial(units.prefixed, unit="J"))


def _row(name: str, own: Quantity, base: Quantity | None) -> list[str]:
    return [name, own.format(own.value), _interval(own.interval, own.format), *_ratio(own, base)]


def _interval(ends: tuple[float, float] | None, show: Callable[[float], str]) -> str:
    return f"[{show(ends[0])}, {show(ends[1])}]" if ends else "[no interval]"


def _ratio(own: Quantity, base: Quantity | None) -> list[str]:
    """Return the ratio of two values, and its interval."""
    if not base:
        return ["", ""]
    ratio, ends = own.value / base.value, None
    if own.interval and base.interval and min(*own.interval, *base.interval) > 0:
        combine = operator.add if own.is_range else math.hypot
        (own_low, own_high), (base_low, base_high) = own.interval, base.interval
        below = combine(math.log(own.value / own_low), math.log(base_high / base.value))
        above = combine(math.log(own_high / own.value), math.log(base.value / base_low))
        ends = ratio / math.exp(below), ratio * math.exp(above)
    return [_times(ratio), _interval(ends, _times)]


def _times(ratio: float) -> str:
    return units.ratio(ratio) if ratio >= 0.1 else f"{ratio:.2g}×"


def _notes(results: list[Result]) -> Iterator[str]:
    ratios = " Ratios are to the fastest command." if results[1:] else ""
    yield f"Values are for one run. Brackets hold 95% intervals or, for memory, the range.{ratios}"
    if not all(result.cell["timing"]["interval_s"] for result in results):
        yield "A time needs 6 runs for an interval: raise --budget."
    energies = [result.energy for result in results if result.energy]
    for reason in dict.fromkeys(record["reason"] for record in energies if record["reason"]):
        some = " for some commands" if any("energy" in record for record in energies) else ""
        yield f"No energy{some}: {reason}."
    for reason in dict.fromkeys(
        r["energy"].get("host_reason", "") for r in energies if "energy" in r
    ):
        if reason and not any(record["reason"] for record in energies):
            yield f"No energy of the host: {reason}."
    for record in energies:
        yield from (f"{printable(record['backend'])} {text}." for text in energy.warnings(record))
    yield UNCHECKED
