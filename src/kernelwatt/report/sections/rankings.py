"""A section's rankings: one for each device, and one of all its devices together."""

from collections.abc import Iterator

from markupsafe import Markup

from kernelwatt.analysis import units, warnings
from kernelwatt.analysis.ceilings import LimitShare
from kernelwatt.analysis.energy import is_of_program
from kernelwatt.analysis.groups import bundle_of, label, rate
from kernelwatt.analysis.headlines import Headline, outcome
from kernelwatt.analysis.measurements import GPU_ENERGIES, HOST_ENERGIES
from kernelwatt.analysis.ranking import Place, Ranking, rank_cells, sizes_to_rank
from kernelwatt.analysis.unranked import is_ranked
from kernelwatt.records.key import group_by
from kernelwatt.records.schema import Record
from kernelwatt.report import formats, names
from kernelwatt.report.content import Block, Item, aside, paragraph
from kernelwatt.report.results import Results, cell_table, entry
from kernelwatt.report.sections.section import Section
from kernelwatt.report.tables.table import CONFIDENCE, ONLY_CSV, Column, Entry, Table, table_of

WIDE_TIE_RATIO = 1.25
"""A winner that takes this many times as long as the fastest gets a note."""
_PREPARES = Column("Prepares", lambda place: place.cell.get("prepares", ""))


def items(section: Section, cells: list[Record], device: str = "") -> Iterator[Item]:
    """Yield the winners and the rankings of these cells. `device` ends their files' names."""
    sizes = sizes_to_rank(cells)
    for index, n in enumerate(sizes):
        ranking = section.ranking(cells, n)
        said = f"By kernel time at n = {units.size(n)}, {outcome(ranking, section.results.name)}."
        tables = [_by_kernel_time(section, ranking, device)]
        if _has_preparation(ranking):
            tables.append(_by_total_time(section, ranking, device))
        if index:
            adds_backends = len(ranking.places) > len(section.ranking(cells, sizes[0]).places)
            yield Block(f"At n = {units.size(n)}", [paragraph(said), *tables], not adds_backends)
        else:
            yield paragraph(said)
            yield aside(Markup("<br>").join(_other_winners(section, Headline(ranking, cells, ""))))
            yield from tables
    if unranked := [cell for cell in cells if not is_ranked(cell)]:
        yield unranked_table(section.file_name("unranked", device), unranked, section.results)


def rank_entry(place: Place | None) -> Entry:
    """Return the entry for a rank. A rank that is shared is shown as "=1"."""
    if not place:
        return Entry(None)
    return Entry(place.rank, text=f"{'=' * place.is_tied}{place.rank}")


def share_entry(share: LimitShare) -> Entry:
    """Return the entry for a cell's share of its limit, with the limit's name."""
    if not share.limit:
        return Entry(None)
    cores = f" on {share.ceiling_cores} cores" if share.ceiling_cores else ""
    marks = ("in cache",) if share.may_exceed_limit else ()
    return Entry(share.share, note=f"of {share.limit}{cores}", marks=marks)


def unranked_table(name: str, records: list[Record], results: Results, *first: Column) -> Table:
    """Return the table of these unranked records, with their times and the reasons."""

    def reasons(record: Record) -> Entry:
        text = " ".join(f"It {reason}." for reason in record["unranked"])
        return Entry(text, note=" ".join(warnings.of_preparation(record)))

    columns = [
        *first,
        results.backend_column(),
        Column("Device", lambda record: record["device"]),
        Column("n", lambda record: record["n"], formats.SIZE),
        Column("Kernel", lambda r: r.get("timing", {}).get("kernel_s"), formats.SECONDS),
        Column("Total", lambda r: r.get("timing", {}).get("total_s"), formats.ROUGH_SECONDS),
        Column("Why it is unranked", reasons, is_main=True),
    ]
    return cell_table(name, "Unranked cells, whose times are in doubt", records, columns)


def for_a_paper(section: Section) -> Iterator[Table]:
    """Yield a short table of times and rates for each ranking of all the section's devices."""
    for n in sizes_to_rank(section.timed):
        yield _for_a_paper(section, section.rankings[n])


def _other_winners(section: Section, line: Headline) -> Iterator[str]:
    name = section.results.name
    if line.kernel.places[1:]:
        yield f"By total time, {outcome(line.total(section.measurements), name)}."
    if len({cell["device"] for cell in line.cells}) == 1:
        energies = line.energies(section.measurements)
        for what, ranking in zip(("the kernel", "a whole run"), energies, strict=True):
            if ranking and ranking.places[1:]:
                at = f"at n = {units.size(ranking.best.cell['n'])}"
                yield f"By the energy of {what} {at}, {outcome(ranking, name)}."


def _has_preparation(ranking: Ranking) -> bool:
    return any(cell.get("prepares") for cell in ranking.cells)


def _first_columns(section: Section, ranking: Ranking) -> list[Column]:
    device = Column("Device", lambda place: Entry(place.cell["device"], note=_threads(place.cell)))
    if len({cell["device"] for cell in ranking.cells}) == 1 and not any(
        map(_threads, ranking.cells)
    ):
        device = device._replace(outputs=ONLY_CSV)
    return [
        Column("#", rank_entry, formats.COUNT, is_main=True),
        section.results.backend_column(lambda place: place.cell),
        device,
    ]


def _slowdown(ranking: Ranking) -> Column:
    return Column("× fastest", lambda p: p.measured.value / ranking.best.value, formats.RATIO)


def _by_kernel_time(section: Section, ranking: Ranking, device: str) -> Table:
    measurements, n = section.measurements, ranking.best.cell["n"]
    shares = {id(cell): measurements.ceilings.share_of(cell) for cell in ranking.cells}
    columns = [
        *_first_columns(section, ranking),
        Column("Kernel", lambda p: entry(p.measured), formats.SECONDS, CONFIDENCE, is_main=True),
        *[_PREPARES] * _has_preparation(ranking),
        Column("Samples", lambda place: _samples(place.cell), formats.COUNT),
        _slowdown(ranking),
        Column(names.of_rate(section.unit), lambda p: rate(p.cell), formats.RATE),
        Column("Share of its limit", lambda p: share_entry(shares[id(p.cell)]), formats.PERCENT),
        *_energy_columns(section, ranking.cells),
        Column("Total", lambda place: place.cell["timing"]["total_s"], formats.ROUGH_SECONDS),
    ]
    title = f"Ranking at n = {units.size(n)}"
    name = section.file_name("ranking", n, device)
    table = cell_table(name, title, ranking.places, columns, lambda place: place.cell)
    return table._replace(
        notes=list(_notes(ranking, shares)),
        warnings=list(warnings.of_ranking(ranking.cells, measurements.ceilings)),
    )


def _by_total_time(section: Section, by_kernel_time: Ranking, device: str) -> Table:
    ranking = rank_cells(by_kernel_time.cells, "total_s", section.measurements)
    total = Column("Total", lambda p: entry(p.measured), formats.ROUGH_SECONDS, CONFIDENCE, True)
    columns = [*_first_columns(section, ranking), total, _PREPARES, _slowdown(ranking)]
    n = ranking.best.cell["n"]
    title = f"Ranking by total time at n = {units.size(n)}"
    name = section.file_name("ranking-by-total", n, device)
    note = (
        "The kernel time leaves out what a backend prepares. The total time covers everything from"
        " allocate to download."
    )
    table = cell_table(name, title, ranking.places, columns, lambda place: place.cell)
    return table._replace(notes=[note])


def _energy_columns(section: Section, cells: list[Record]) -> Iterator[Column]:
    """Yield a column for the GPU's energy and one for the host's, if they were measured."""
    measurements, is_program = section.measurements, any(map(is_of_program, cells))

    def column(title: str, quantity: str) -> Column:
        def read(place: Place) -> Entry:
            joules, record = (
                measurements.read(place.cell, quantity),
                measurements.energies.of(place.cell),
            )
            if not (joules and record):
                return Entry(None)
            is_elsewhere = bundle_of(record) != bundle_of(place.cell)
            return Entry(joules.value, note=f"from {bundle_of(record)}" * is_elsewhere)

        heading = f"{title} per {section.unit}{', whole process' * is_program}"
        return Column(heading, read, formats.JOULES)

    for title, quantities in (("Energy", GPU_ENERGIES), ("Host energy", HOST_ENERGIES)):
        if any(measurements.read(cell, quantities[is_program]) for cell in cells):
            yield column(title, quantities[is_program])


def _samples(cell: Record) -> Entry:
    stopped = cell["timing"]["stopped"]
    return Entry(
        len(cell["timing"]["samples_s"]), note=f"in {stopped}" * stopped.endswith("repeats")
    )


def _threads(cell: Record) -> str:
    """Return how many threads a CPU cell used, unless its label says so."""
    if cell["device_kind"] != "cpu" or "threads" in cell or "usage" not in cell:
        return ""
    count = cell["usage"]["cpu_threads"]
    return "1 thread" if count == 1 else f"{'up to ' * is_of_program(cell)}{count} threads"


def _notes(ranking: Ranking, shares: dict[int, LimitShare]) -> Iterator[str]:
    if any(place.is_tied for place in ranking.places):
        yield "Backends that share a rank, marked =, are tied."
    if far := [
        label(own.cell)
        for own in ranking.winners
        if own.value > WIDE_TIE_RATIO * ranking.best.value
    ]:
        yield (
            f"The tie with {units.listed(far)} only means that the intervals are too wide to tell."
            " More repeats would narrow them."
        )
    for why, cells in group_by(ranking.cells, lambda cell: shares[id(cell)].why_none).items():
        if why:
            backends = list(dict.fromkeys(cell["backend"] for cell in cells))
            yield f"No share of a limit for {units.listed(backends)}: {why}."
    for cores, cells in group_by(ranking.cells, lambda c: shares[id(c)].ceiling_cores).items():
        if cores:
            yield (
                f"The limits were measured on all {cores} cores. With fewer threads,"
                f" {units.listed(list(map(label, cells)))} may be unable to come near them."
            )


def _for_a_paper(section: Section, ranking: Ranking) -> Table:
    cells, n, own = ranking.cells, ranking.best.cell["n"], section.setting
    devices = list(dict.fromkeys(cell["device"] for cell in cells))

    def measured(title: str, quantity: str, unit: formats.Format) -> Column:
        return Column(
            title, lambda c: entry(section.measurements.read(c, quantity)), unit, CONFIDENCE
        )

    columns = [
        section.results.backend_column(),
        *[Column("Device", lambda cell: cell["device"])] * (len(devices) > 1),
        measured("Kernel", "kernel_s", formats.SECONDS),
        measured("Total", "total_s", formats.SECONDS),
        measured(names.of_rate(section.unit), "rate", formats.RATE),
    ]
    if _has_preparation(ranking):
        places = {id(p.cell): p for p in rank_cells(cells, "total_s", section.measurements).places}
        columns.append(Column("Rank by total", lambda c: rank_entry(places[id(c)]), formats.COUNT))
    title = f"{own.workload} in {own.precision} at n = {units.size(n)}"
    title += f" ({own.params})" if own.params else ""
    title += f", {own.protocol} protocol{'' if devices[1:] else f', on {devices[0]}'}"
    notes = list(dict.fromkeys(text for cell in cells for text in warnings.of_preparation(cell)))
    if left_out := [label(c) for c in section.timed if c["n"] == n and not is_ranked(c)]:
        notes.append(f"Left out as unranked: {', '.join(dict.fromkeys(left_out))}.")
    if any(cell.get("source_changed") for cell in cells):
        notes.append("Its source has changed since.")
    return table_of("", units.with_origin(own.origin, title), cells, columns)._replace(notes=notes)
