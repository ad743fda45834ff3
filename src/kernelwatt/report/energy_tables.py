"""The tables of energy and of power, as text that both HTML and LaTeX lay out."""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple, cast

from kernelwatt.analysis import energy
from kernelwatt.analysis.groups import K, contender, label, machine, setting
from kernelwatt.records.energy import Loop
from kernelwatt.records.key import group_by
from kernelwatt.records.schema import Record
from kernelwatt.report import names, units
from kernelwatt.report.latex import Table

_TITLES = {"kernel": "Kernel alone", "total": "Whole run"}


class _Figure(NamedTuple):
    backend: str
    scope: str
    card: str


def energy_tables(records: list[Record]) -> Iterator[Table]:
    """For each problem and card: energy per unit, power and utilisation by backend."""
    for (card, problem), own in _metered(records, lambda r: (_card(r), _problem(r))):
        loops = _loops(own)
        joules = [loop["joules_per_unit"] for loop in loops.values() if loop]
        scale, unit = units.common_unit(joules, "J")
        headings = [f"Energy per {own[0]['unit']} ({unit})", "Power (W)", "Utilisation (%)"]
        # Ours first; then each way of polling, beside our figure for the same loop.
        polled = dict.fromkeys(key.scope for key in loops if key.scope not in _TITLES.values())
        for scopes in [list(_TITLES.values()), *([_TITLES["total"], how] for how in polled)]:
            ranked = sorted(
                (loop["joules_per_unit"] if loop else math.inf, key.backend)
                for key, loop in loops.items()
                if key.scope == scopes[1]
            )
            rows = [
                (b, [c for s in scopes for c in _cells(loops.get(_Figure(b, s, card)), scale)])
                for _, b in ranked
            ]
            if rows:
                caption = f"Energy of {problem}, on {card}"
                origin, device = machine(own[0])
                polling = [scopes[1].partition(", ")[2]] * (scopes[1] in polled)
                name = _name("energy", own[0], origin, device, *polling)
                yield Table(caption, dict.fromkeys(scopes, headings), rows, _notes(own), name=name)


def power_tables(records: list[Record]) -> Iterator[Table]:
    """For each problem: power by backend and card."""
    with_meter = {_card(record) for record in records if "energy" in record}
    for problem, own in _metered([r for r in records if _card(r) in with_meter], _problem):
        loops = _loops(_without_echoes(own))
        backends, scopes, cards = (list(dict.fromkeys(axis)) for axis in zip(*loops, strict=True))
        rows = [
            (b, [_watts(loops.get(_Figure(b, scope, card))) for scope in scopes for card in cards])
            for b in backends
        ]
        caption = f"Power, in watts, of {problem}"
        name = _name("power", own[0], "")
        yield Table(caption, dict.fromkeys(scopes, cards), rows, _notes(own), name=name)


def _without_echoes(records: list[Record]) -> list[Record]:
    """Studies share measurements. A bundle needs no column if another's holds all of its own."""
    columns = group_by(records, _card)
    kept: dict[str, list[Record]] = {}
    for card in sorted(columns, key=lambda card: -len(columns[card])):
        bare = [{**record, "origin": "", "source_changed": False} for record in columns[card]]
        if not any(all(record in other for record in bare) for other in kept.values()):
            kept[card] = cast(list[Record], bare)
    return [record for record in records if _card(record) in kept]


def _name(what: str, record: Record, origin: str, *rest: str) -> str:
    problem = names.of_setting(setting(record)._replace(origin=origin, protocol="adaptive"))
    return f"{problem}-{names.joined(what, record['n'], *rest)}"


def _metered(records: list[Record], key: Callable[[Record], K]) -> list[tuple[K, list[Record]]]:
    """The groups of energy records in which there is a figure."""
    groups = group_by((record for record in records if record["kind"] == "energy"), key)
    return [(name, own) for name, own in groups.items() if any("energy" in r for r in own)]


def _loops(records: list[Record]) -> dict[_Figure, Loop | None]:
    """Every figure that was asked for. One that comes twice, as in joined bundles, is numbered."""
    loops, seen = {}, Counter[_Figure]()
    for record in records:
        protocol, titles = record["protocol"], _TITLES
        if "interval_s" in protocol:
            how = f"every {protocol['interval_s']:g} s for {protocol['budget_s']:g} s"
            titles = {"total": f"Whole run, polled {how}"}
        for scope, title in titles.items():
            seen[key := _Figure(label(record), title, _card(record))] += 1
            name = f"{key.backend} #{seen[key]}" if seen[key] > 1 else key.backend
            loops[key._replace(backend=name)] = energy.loops(record).get(scope)
    return loops


def _cells(loop: Loop | None, scale: float) -> list[str]:
    if loop is None:
        return [units.MISSING] * 3
    joules = units.uncertain(loop["joules_per_unit"] / scale, loop["uncertainty_j"] / scale)
    return [joules, _watts(loop), units.percent(loop["utilisation"], 0).rstrip("%")]


def _watts(loop: Loop | None) -> str:
    return f"{loop['power_w']:.{int(loop['power_w'] < 100)}f}" if loop else units.MISSING


def _notes(records: list[Record]) -> list[str]:
    notes = []
    for record in records:
        who = "{} on {}".format(*contender(record))
        notes += [f"{who} {doubt}." for doubt in energy.doubts(record)]
        if reason := energy.why_missing(record):
            notes.append(f"{who}: {reason}.")
    return [*dict.fromkeys(notes), *energy.drifts(records)]


def _problem(record: Record) -> str:
    params = setting(record).params
    problem = f"{record['workload']} in {record['precision']} at n = {units.size(record['n'])}"
    return f"{problem} ({params})" if params else problem


def _card(record: Record) -> str:
    return units.sourced(*machine(record))
