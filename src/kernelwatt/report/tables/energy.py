"""Build the tables of energy and power, as text that both HTML and LaTeX can lay out."""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple, cast

from kernelwatt.analysis import energy, units
from kernelwatt.analysis.groups import (
    DEFAULT_PROTOCOL,
    RecordsByCell,
    label,
    label_with_device,
    machine,
    setting,
)
from kernelwatt.records.energy import Consumption
from kernelwatt.records.key import K, group_by
from kernelwatt.records.kinds import ENERGY
from kernelwatt.records.schema import Record
from kernelwatt.report import names
from kernelwatt.report.tables.latex import TextTable

_Reader = Callable[[Record | None, str], Consumption | None]
"""`energy.of_gpu` or `energy.of_host`."""


class _LoopKey(NamedTuple):
    backend: str
    scope: str
    gpu: str


def energy_tables(records: list[Record]) -> Iterator[TextTable]:
    """Yield tables of energy per unit and power, for each problem and device.

    The GPU's energy and the host's have separate tables.
    """
    for _, own in _metered(records, lambda record: (_gpu(record), _problem(record))):
        for read in (energy.of_gpu, energy.of_host):
            yield from _tables_of(own, read)


def _tables_of(own: list[Record], read: _Reader) -> Iterator[TextTable]:
    """Yield the tables of one problem on one device, for either the GPU or the host."""
    loops, gpu, is_host = _loops(own, read), _gpu(own[0]), read is energy.of_host
    if not (joules := [loop["joules_per_unit"] for loop in loops.values() if loop]):
        return
    scale, unit = units.common_unit(joules, "J")
    headings = [f"Energy per {own[0]['unit']} ({unit})", "Power (W)"]
    headings += [] if is_host else ["Utilisation (%)"]
    caption = f"{'Host energy' if is_host else 'Energy'} of {_problem(own[0])}, on {gpu}"
    notes = _host_notes(own) if is_host else _notes(own)
    # Our measurement comes first. Each way of polling then gets a table beside it.
    titles = list(_titles(own).values())
    polled = dict.fromkeys(key.scope for key in loops if key.scope not in titles)
    for scopes in [titles, *([titles[-1], how] for how in polled)]:
        ranked = sorted(
            (loop["joules_per_unit"] if loop else math.inf, key.backend)
            for key, loop in loops.items()
            if key.scope == scopes[-1]
        )
        rows = []
        for _, backend in ranked:
            groups = (_cells(loops.get(_LoopKey(backend, scope, gpu)), scale) for scope in scopes)
            rows.append((backend, [cell for group in groups for cell in group[: len(headings)]]))
        if rows:
            polling = [scopes[-1].partition(", ")[2]] if scopes[-1] in polled else []
            name = _name("host-energy" if is_host else "energy", own[0], *machine(own[0]), *polling)
            yield TextTable(caption, dict.fromkeys(scopes, headings), rows, notes, name=name)


def power_tables(records: list[Record]) -> Iterator[TextTable]:
    """Yield a table of power by backend and GPU for each problem."""
    with_meter = {_gpu(r) for r in records if "energy" in r and not energy.is_of_host(r)}
    for problem, own in _metered([r for r in records if _gpu(r) in with_meter], _problem):
        loops = _loops(_without_duplicates(own), energy.of_gpu)
        backends, scopes, gpus = (list(dict.fromkeys(axis)) for axis in zip(*loops, strict=True))
        rows = [
            (b, [_watts(loops.get(_LoopKey(b, scope, gpu))) for scope in scopes for gpu in gpus])
            for b in backends
        ]
        caption = f"Power, in watts, of {problem}"
        name = _name("power", own[0], "")
        yield TextTable(caption, dict.fromkeys(scopes, gpus), rows, _notes(own), name=name)


def energy_columns(cells: list[Record], energies: RecordsByCell) -> dict[str, list[str]]:
    """Return the energy columns of a ranking, by heading, with a text for each of these cells.

    The GPU's energy and the host's have separate columns, and one that would be empty is left out.
    """
    is_program = any(map(energy.is_of_program, cells))
    scope, suffix = ("total", ", whole process") if is_program else ("kernel", "")
    columns = {}
    readers: dict[str, _Reader] = {"Energy": energy.of_gpu, "Host energy": energy.of_host}
    for title, read in readers.items():
        if any(read(energies.of(cell), own) for cell in cells for own in (scope, "total")):
            loops = [read(energies.of(cell), scope) for cell in cells]
            joules = [loop["joules_per_unit"] if loop else None for loop in loops]
            texts = [units.prefixed(value, "J", 3) for value in joules]
            columns[f"{title} per {cells[0]['unit']}{suffix}"] = texts
    return columns


def _titles(records: list[Record]) -> dict[str, str]:
    """Return the title of each loop that the tables of one problem show."""
    if any(map(energy.is_of_program, records)):
        return {"total": "Whole process"}
    return {"kernel": "Kernel alone", "total": "Whole run"}


def _without_duplicates(records: list[Record]) -> list[Record]:
    """Return the records without the table columns that only repeat another column.

    A column is one GPU in one bundle. Two studies can share records, so all the records of one
    bundle's column may also be in another bundle's.
    """
    columns = group_by(records, _gpu)
    kept: dict[str, list[Record]] = {}
    for gpu in sorted(columns, key=lambda gpu: -len(columns[gpu])):
        bare = [{**record, "origin": "", "source_changed": False} for record in columns[gpu]]
        if not any(all(record in other for record in bare) for other in kept.values()):
            kept[gpu] = cast(list[Record], bare)
    return [record for record in records if _gpu(record) in kept]


def _name(what: str, record: Record, origin: str, *rest: str) -> str:
    problem = names.of_setting(setting(record)._replace(origin=origin, protocol=DEFAULT_PROTOCOL))
    return f"{problem}-{names.joined(what, record['n'], *rest)}"


def _metered(records: list[Record], key: Callable[[Record], K]) -> list[tuple[K, list[Record]]]:
    """Group the energy records by key, and keep the groups in which something was measured."""
    groups = group_by(ENERGY.select(records), key)
    return [(name, own) for name, own in groups.items() if any("energy" in r for r in own)]


def _loops(records: list[Record], read: _Reader) -> dict[_LoopKey, Consumption | None]:
    """Return every loop that was asked for, with None for one that is missing.

    A backend that occurs twice, as it can in concatenated bundles, is numbered.
    """
    loops, seen, usual = {}, Counter[_LoopKey](), _titles(records)
    for record in records:
        protocol, titles = record["protocol"], usual
        if "interval_s" in protocol:
            how = f"every {protocol['interval_s']:g} s for {protocol['budget_s']:g} s"
            titles = {"total": f"{usual['total']}, polled {how}"}
        for scope, title in titles.items():
            seen[key := _LoopKey(label(record), title, _gpu(record))] += 1
            name = f"{key.backend} #{seen[key]}" if seen[key] > 1 else key.backend
            loops[key._replace(backend=name)] = read(record, scope)
    return loops


def _cells(loop: Consumption | None, scale: float) -> list[str]:
    if loop is None:
        return [units.MISSING] * 3
    joules = units.uncertain(loop["joules_per_unit"] / scale, loop["uncertainty_j"] / scale)
    utilisation = cast(float | None, loop.get("utilisation"))
    return [joules, _watts(loop), units.percent(utilisation, 0).rstrip("%")]


def _watts(loop: Consumption | None) -> str:
    return f"{loop['power_w']:.{int(loop['power_w'] < 100)}f}" if loop else units.MISSING


def _notes(records: list[Record]) -> list[str]:
    notes = []
    for record in records:
        who = label_with_device(record)
        for warning in energy.warnings(record):
            subject = _gpu(record) if warning == energy.COVERS_MODULE else who
            notes.append(f"{subject} {warning}.")
        if reason := energy.why_missing(record):
            notes.append(f"{who}: {reason}.")
        if "energy" in record and (gpus := record["energy"].get("gpus")):
            notes.append(f"The energy and power of {who} are the sums over its {gpus} GPUs.")
    return [*dict.fromkeys(notes), *energy.idle_drift_warnings(records)]


def _host_notes(records: list[Record]) -> list[str]:
    hosts = filter(None, (record["energy"].get("host") for record in records if "energy" in record))
    notes = [f"This covers the RAPL zones {', '.join(host['zones'])}." for host in hosts]
    for record in records:
        who = label_with_device(record)
        if energy.is_of_host(record):  # those of a GPU cell are under the GPU's table
            notes += [f"{who} {warning}." for warning in energy.warnings(record)]
        if reason := energy.why_host_is_missing(record):
            notes.append(f"{who}: {reason}.")
    return list(dict.fromkeys(notes))


def _problem(record: Record) -> str:
    params = setting(record).params
    problem = f"{record['workload']} in {record['precision']} at n = {units.size(record['n'])}"
    return f"{problem} ({params})" if params else problem


def _gpu(record: Record) -> str:
    return units.with_origin(*machine(record))
