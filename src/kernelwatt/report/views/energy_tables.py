"""Build the tables of energy and power, which the page and energy.tex and power.tex share."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple, cast

from kernelwatt.analysis import energy, units
from kernelwatt.analysis.groups import (
    DEFAULT_PROTOCOL,
    label,
    label_with_device,
    origin_and_device,
    setting,
)
from kernelwatt.records.energy import Consumption
from kernelwatt.records.key import group_by
from kernelwatt.records.kinds import ENERGY
from kernelwatt.records.schema import Record
from kernelwatt.report import formats, names
from kernelwatt.report.results import Results, cell_table
from kernelwatt.report.sections.workload_hooks import counterpart
from kernelwatt.report.tables.as_latex import latex
from kernelwatt.report.tables.table import PLUS_MINUS, Column, Entry, Table, table_of

_Reader = Callable[[Record | None, str], Consumption | None]
"""`energy.of_gpu` or `energy.of_host`."""
_WATTS = formats.Format(lambda watts: f"{watts:.{int(watts < 100)}f}")


class _LoopKey(NamedTuple):
    backend: str
    scope: str
    device: str


def latex_files(results: Results, booktabs: bool) -> dict[str, str]:
    """Return the texts of energy.tex and power.tex, by name."""
    groups = problems(results)
    return {
        name: latex(
            (table for records in groups for table in tables(records, results)),
            booktabs,
            "No energy was measured.",
        )
        for name, tables in (("energy.tex", energy_tables), ("power.tex", power_tables))
    }


def problems(results: Results) -> list[list[Record]]:
    """Group the energy records by problem and size, and keep the groups that measured something."""
    groups = group_by(ENERGY.select(results.records), problem).values()
    return [own for own in groups if any("energy" in record for record in own)]


def problem(record: Record) -> str:
    """Return a text such as "slab in f32 at n = 1e9 (layers = 10, seed = 1)"."""
    params = setting(record).params
    text = f"{record['workload']} in {record['precision']} at n = {units.size(record['n'])}"
    return f"{text} ({params})" if params else text


def energy_tables(records: list[Record], results: Results) -> Iterator[Table]:
    """Yield one problem's tables of energy per unit and power, for each device.

    The GPU's energy and the host's have separate tables.
    """
    for own in group_by(records, _device).values():
        for read in (energy.of_gpu, energy.of_host):
            yield from _tables_of(own, read, results)


def power_tables(records: list[Record], results: Results) -> Iterator[Table]:
    """Yield one problem's table of power by backend and GPU, if a GPU was metered."""
    gpus = [_device(r) for r in records if "energy" in r and not energy.is_of_host(r)]
    if not (own := [record for record in records if _device(record) in gpus]):
        return
    loops = _loops(own, energy.of_gpu)

    def column(scope: str, gpu: str) -> Column:
        def watts(record: Record) -> float | None:
            loop = loops.get(_LoopKey(label(record), scope, gpu))
            return loop["power_w"] if loop else None

        is_main = (scope, gpu) == (scopes[0], gpus[0])
        return Column(gpu, watts, _WATTS, is_main=is_main, group=scope)

    scopes = list(dict.fromkeys(key.scope for key in loops))
    columns = [column(scope, gpu) for scope in scopes for gpu in dict.fromkeys(gpus)]
    rows = (first for first, *_ in group_by(own, label).values())
    title = "Power in watts"
    table = table_of(_name("power", own[0], ""), title, rows, [results.backend_column(), *columns])
    yield _captioned(table, "power", own[0])._replace(warnings=_notes(own))


def _tables_of(own: list[Record], read: _Reader, results: Results) -> Iterator[Table]:
    """Yield the tables of one problem on one device, for either the GPU or the host."""
    loops, device, is_host = _loops(own, read), _device(own[0]), read is energy.of_host
    if not (joules := [loop["joules_per_unit"] for loop in loops.values() if loop]):
        return
    scale, unit = units.common_unit(joules, "J")

    def loop_of(record: Record, scope: str) -> Consumption | None:
        return loops.get(_LoopKey(label(record), scope, device))

    def columns(scope: str, is_main: bool) -> Iterator[Column]:
        def per_unit(record: Record) -> Entry:
            if not (loop := loop_of(record, scope)):
                return Entry(None)
            value, margin = loop["joules_per_unit"] / scale, loop["uncertainty_j"] / scale
            return Entry(value, (value - margin, value + margin))

        def value(key: str, factor: float) -> Callable[[Record], float | None]:
            def read_one(record: Record) -> float | None:
                found = cast(dict[str, float | None], loop_of(record, scope) or {}).get(key)
                return None if found is None else factor * found

            return read_one

        heading, shown = f"Energy per {own[0]['unit']}", formats.plain(".4g", unit)
        yield Column(heading, per_unit, shown, PLUS_MINUS, is_main, group=scope)
        yield Column("Power (W)", value("power_w", 1), _WATTS, group=scope)
        if not is_host:
            yield Column("Utilisation (%)", value("utilisation", 100), formats.COUNT, group=scope)

    kind = "host-energy" if is_host else "energy"
    title = f"{'Host energy' if is_host else 'Energy'} on {device}"
    backends = {name: first for name, (first, *_) in group_by(own, label).items()}
    # Our measurement comes first. Each way of polling then gets a table beside it.
    titles = list(_titles(own).values())
    polled = dict.fromkeys(key.scope for key in loops if key.scope not in titles)
    for scopes in [titles, *([titles[-1], how] for how in polled)]:
        ranked = sorted(
            (loop["joules_per_unit"] if loop else math.inf, key.backend)
            for key, loop in loops.items()
            if key.scope == scopes[-1]
        )
        polling = [scopes[-1].partition(", ")[2]] if scopes[-1] in polled else []
        has_first = any(loop for key, loop in loops.items() if key.scope == scopes[0])
        main = scopes[0] if has_first and not polling else scopes[-1]
        if ranked:
            table = cell_table(
                _name(kind, own[0], *origin_and_device(own[0]), *polling),
                title,
                (backends[name] for _, name in ranked),
                [
                    results.backend_column(),
                    *(c for scope in scopes for c in columns(scope, scope == main)),
                ],
            )
            warnings = _host_notes(own) if is_host else _notes(own)
            yield _captioned(table, kind, own[0])._replace(warnings=warnings)


def _captioned(table: Table, kind: str, record: Record) -> Table:
    """Return the table with its problem, and the name of any published table that it repeats."""
    if published := counterpart(kind, record):
        title, note = f"{table.title}, the counterpart of {published[0]}", "{} is in {}."
        table = table._replace(title=title, notes=[note.format(*published)])
    return table._replace(subject=problem(record))


def _titles(records: list[Record]) -> dict[str, str]:
    """Return the title of each loop that the tables of one problem show."""
    if any(map(energy.is_of_program, records)):
        return {"total": "Whole process"}
    return {"kernel": "Kernel alone", "total": "Whole run"}


def _name(what: str, record: Record, origin: str, *rest: str) -> str:
    own = names.of_setting(setting(record)._replace(origin=origin, protocol=DEFAULT_PROTOCOL))
    return f"{own}-{names.joined(what, record['n'], *rest)}"


def _loops(records: list[Record], read: _Reader) -> dict[_LoopKey, Consumption | None]:
    """Return every loop that was asked for, with None for one that is missing."""
    loops, usual = {}, _titles(records)
    for record in records:
        protocol, titles = record["protocol"], usual
        if "interval_s" in protocol:
            how = f"every {protocol['interval_s']:g} s for {protocol['budget_s']:g} s"
            titles = {"total": f"{usual['total']}, polled {how}"}
        for scope, title in titles.items():
            loops[_LoopKey(label(record), title, _device(record))] = read(record, scope)
    return loops


def _notes(records: list[Record]) -> list[str]:
    notes = []
    for record in records:
        who = label_with_device(record)
        for warning in energy.warnings(record):
            subject = _device(record) if warning == energy.COVERS_MODULE else who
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


def _device(record: Record) -> str:
    return units.with_origin(*origin_and_device(record))
