"""How a section's backends compare over sizes: their times, and who wins where on each device."""

from collections.abc import Iterator

from kernelwatt.analysis import mpi, units
from kernelwatt.analysis.energy import is_of_program
from kernelwatt.analysis.groups import bundle_of, label
from kernelwatt.analysis.sweeps import Shares, SharpDrop, Sweep, SweepRange, sweep
from kernelwatt.analysis.unranked import is_ranked
from kernelwatt.records.schema import Record
from kernelwatt.report import formats, names
from kernelwatt.report.content import Block, aside, cautions
from kernelwatt.report.plots.plot import N_AXIS, Axis, Panel, Plot, Point
from kernelwatt.report.results import point
from kernelwatt.report.sections.section import Section
from kernelwatt.report.tables.table import RANGE, Column, Entry, Table, table_of

MIN_THROUGHPUT_SIZES = 3


def blocks(section: Section) -> Iterator[Block]:
    """Yield the plot of times against n, and the winners and throughputs of each device."""
    if len({cell["n"] for cell in section.cells}) > 1:
        yield Block("Time against n", [_time_plot(section)])
    for device, cells in section.by_device.items():
        found = sweep(cells, section.measurements)
        if found.sizes[1:] and found.shares:
            has_unranked = not all(map(is_ranked, cells))
            winners = _winners(section, found, device, has_unranked)
            yield Block(f"Winners by size on {device}", [winners])
        if len(found.sizes) >= MIN_THROUGHPUT_SIZES:
            plot, shares = _throughput_plot(section, found, device), _shares(section, found, device)
            drops = cautions(map(_drop_text, found.drops)) or aside(
                "No backend drops sharply, as the method defines it, between neighbouring sizes."
                if found.has_neighbours
                else "These sizes lie too far apart to show a sharp drop."
            )
            yield Block(f"Throughput on {device}", [plot, drops, shares], is_folded=not found.drops)


def _time_plot(section: Section) -> Plot:
    series, axis = mpi.series(section.cells), Axis("Time of one run", formats.SECONDS)

    def panel(title: str, quantity: str) -> Panel:
        lines = section.results.lines(
            series, lambda c: point(section.measurements.read(c, quantity))
        )
        return Panel(title, N_AXIS, axis, lines)

    is_program = all(map(is_of_program, section.cells))
    total = f"Total time, {'the whole process' if is_program else 'allocate to download'}"
    return Plot(
        section.file_name("time"),
        "Kernel time and total time against n",
        [panel("Kernel time", "kernel_s"), panel(total, "total_s")],
        "Medians. The vertical bars span the 95% intervals, and many are hidden by their markers.",
        shares_y=True,
    )


def _winners(section: Section, found: Sweep, device: str, has_unranked: bool) -> Table:
    results, measured = section.results, "ranked" if has_unranked else "measured"

    def winners(span: SweepRange) -> Entry:
        note = f"{units.listed(span.absent)} not {measured} here" if span.absent else ""
        marks = ("tied",) if span.winners[1:] else ()
        return results.backends(span.winners)._replace(marks=marks, note=note)

    def runners_up(span: SweepRange) -> Entry:
        if span.rankings[0].places[1:]:
            return results.backends(span.runners_up)
        return Entry(None, note=f"no other was {measured}")

    def lead(span: SweepRange) -> Entry:
        leads = [ranking.lead for ranking in span.rankings if ranking.lead]
        return Entry(min(leads), (min(leads), max(leads))) if leads else Entry(None)

    columns = [
        Column("Sizes", lambda span: Entry(span.sizes[0], span.sizes), formats.SIZE, RANGE, True),
        Column("Winner", winners, is_main=True),
        Column("Runner-up", runners_up),
        Column("The winner's lead", lead, formats.RATIO, RANGE),
    ]
    name, title = section.file_name("winners", device), "The fastest kernel in each range of sizes"
    table = table_of(name, title, found.ranges, columns, lambda span: device)
    if not found.gaps:
        return table
    note = (
        f"The winners and shares leave out n = {units.listed(list(map(units.size, found.gaps)))},"
        f" which lack a {'ranked ' * has_unranked}time for"
        f" {' or '.join(dict.fromkeys(found.gaps.values()))}, which leads at a size nearby."
    )
    return table._replace(notes=[note])


def _shares(section: Section, found: Sweep, device: str) -> Table:
    def name(own: Shares) -> Entry:
        return section.results.backend(own.cells[0], own.backend)

    largest = found.sizes[-1]
    columns = [
        Column("Share of the best", name, is_main=True),
        Column(f"At {units.size(largest)}", lambda own: own.by_size.get(largest), formats.PERCENT),
        Column("Geometric mean", lambda own: own.typical, formats.PERCENT, is_main=True),
        Column("Least", lambda own: min(own.by_size.values()), formats.PERCENT),
        Column("Most", lambda own: max(own.by_size.values()), formats.PERCENT),
        Column("Sizes compared", lambda own: len(own.by_size), formats.COUNT),
    ]
    title = f"Throughput as a share of the best, over {len(found.sizes)} sizes"
    return table_of(
        section.file_name("shares", device), title, found.shares, columns, lambda _: device
    )


def _throughput_plot(section: Section, found: Sweep, device: str) -> Plot:
    drops = {id(drop.cell) for drop in found.drops}
    shares = {id(cell): own.by_size[cell["n"]] for own in found.shares for cell in own.cells}

    def throughput(cell: Record) -> Point | None:
        own = point(section.measurements.read(cell, "rate"))
        return (
            own._replace(is_ringed=True, note="A sharp drop") if own and id(cell) in drops else own
        )

    def share(cell: Record) -> Point | None:
        if id(cell) not in shares:
            return None
        return Point(cell["n"], shares[id(cell)], bundle=bundle_of(cell))

    series = {(name, device): cells for name, cells in found.series.items()}
    rates = Axis(names.of_rate(section.unit), formats.RATE)
    of_best = Axis("Share of the best", formats.PERCENT, is_log=False, spans=(0, 1))
    panels = [
        Panel("Throughput of the kernel", N_AXIS, rates, section.results.lines(series, throughput)),
        Panel("Share of the best at each n", N_AXIS, of_best, section.results.lines(series, share)),
    ]
    note = "A ring marks a sharp drop." if drops else ""
    title = f"Throughput against n on {device}"
    return Plot(section.file_name("throughput", device), title, panels, note)


def _drop_text(drop: SharpDrop) -> str:
    n = drop.cell["n"]
    return (
        f"{label(drop.cell)} drops sharply at n = {units.size(n)}"
        f"{', a power of two' * (n.bit_count() == 1)}: its throughput is {drop.loss:.0%} below that"
        f" at {units.size(drop.neighbour['n'])}."
        f"{' There are too few samples to rule out chance.' * (not drop.is_certain)}"
    )
