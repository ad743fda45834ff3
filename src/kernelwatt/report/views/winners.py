"""The overview's chart and tables of winners, made from `analysis.headlines`."""

from kernelwatt.analysis import mpi, units, warnings
from kernelwatt.analysis.energy import is_of_program
from kernelwatt.analysis.groups import bundle_of, label, setting
from kernelwatt.analysis.headlines import Headline
from kernelwatt.analysis.measurements import quotient
from kernelwatt.analysis.ranking import Ranking, rank_cells, sizes_to_rank
from kernelwatt.analysis.sweeps import sweep
from kernelwatt.analysis.unranked import is_ranked
from kernelwatt.records.key import group_by
from kernelwatt.report import formats, names
from kernelwatt.report.plots.plot import MAX_ROWS, Axis, Line, Panel, Plot, Point, in_rows
from kernelwatt.report.results import Results, entry, point
from kernelwatt.report.sections.rankings import share_entry
from kernelwatt.report.tables.table import (
    CONFIDENCE,
    ONLY_CSV,
    ONLY_PAGE,
    Column,
    Entry,
    Table,
    table_of,
)

MAX_PANELS, MAX_BACKENDS, MAX_WINNERS = 2, 12, 3


def table(name: str, title: str, lines: list[Headline], results: Results) -> Table:
    """Return a table with a row for each headline.

    An included row shows no times on the page, where they would invite a comparison with another
    device's at another n. Its workload's view has them.
    """
    measurements = results.measurements
    is_included = all("origin" in line.cell for line in lines)
    is_one_device = len({(line.cell["device"], "origin" in line.cell) for line in lines}) == 1

    def workload(line: Headline) -> Entry:
        cell = line.cell
        details = [f"{cell['precision']}, n = {units.size(cell['n'])}", line.parameters]
        details.insert(1, names.of_protocol(cell["protocol"]["name"]))
        note = ", ".join(filter(None, details))
        return Entry(cell["workload"], note=note, link=results.device_anchor(cell))

    def device(line: Headline) -> str:
        return units.with_origin(line.cell.get("origin", ""), line.cell["device"])

    def energy(line: Headline) -> Ranking | None:
        return next(filter(None, line.energies(measurements)), None)

    kernel = Column("Kernel", lambda own: entry(own.kernel.best), formats.ROUGH_SECONDS, CONFIDENCE)
    columns = [
        Column("Workload", workload, is_main=True),
        Column("Device", device, outputs=ONLY_CSV if is_one_device else ("csv", "latex")),
        Column("n", lambda line: line.cell["n"], formats.SIZE, outputs=("csv", "latex")),
        Column("Fastest kernel", lambda line: _kernel_winners(line, results), is_main=True),
        kernel._replace(outputs=("csv", "latex")),
        *[
            kernel._replace(
                spread="", read=lambda own: own.kernel.best.value, is_main=True, outputs=ONLY_PAGE
            )
        ]
        * (not is_included),
        Column("Lead", lambda line: _lead(line, results), formats.RATIO, is_main=is_included),
        Column(
            "Share of its limit",
            lambda line: share_entry(measurements.ceilings.share_of(line.cell)),
            formats.PERCENT,
        ),
        Column("Fastest in total", lambda line: _winners(line.total(measurements), results)),
        Column(
            "Total",
            lambda own: own.total(measurements).best.value,
            formats.SECONDS,
            outputs=ONLY_CSV,
        ),
        Column("Least energy", lambda line: _energy_winners(line, results)),
        Column(
            "Energy per unit",
            lambda line: (r := energy(line)) and r.best.value,
            formats.JOULES,
            outputs=ONLY_CSV,
        ),
    ]
    return table_of(name, title, lines, columns)


def chart(lines: list[Headline], results: Results) -> Plot:
    """Chart the kernel times of a few workloads, or else the ratios to each one's fastest."""
    by_workload = group_by(lines, lambda line: line.cell["workload"])
    if len(by_workload) <= MAX_PANELS:
        panels = [_times(own[0], results) for own in by_workload.values()]
        return Plot("overview", "The kernel time of each backend", panels)
    by_device = list(group_by(lines, lambda line: line.cell["device"]).values())
    contested = [own for own in by_device if any(line.kernel.places[1:] for line in own)]
    panels = [_ratios(own[:MAX_ROWS], results) for own in (contested or by_device)[:MAX_PANELS]]
    return Plot("overview", "Each backend's kernel time against the fastest of its row", panels)


def _winners(ranking: Ranking, results: Results) -> Entry:
    found = results.backends(winner.cell for winner in ranking.winners)
    if not (others := len(ranking.winners) - 1):
        return found
    mark = "tied" if others < MAX_WINNERS else f"tied with {others + 1 - MAX_WINNERS:,} more"
    return found._replace(backends=found.backends[:MAX_WINNERS], marks=(mark,))


def _kernel_winners(line: Headline, results: Results) -> Entry:
    """Name the winners, and say at which sizes the workload's view shows the same ones."""
    found, cells = _winners(line.kernel, results), [own.cell for own in line.kernel.winners]
    ranges = [r for r in sweep(line.cells, results.measurements).ranges if r.rankings[0].places[1:]]
    notes = [
        f"from n = {' to '.join(map(units.size, span.sizes))}"
        for span in ranges
        if span.rankings[1:] and any(own.best.cell is line.cell for own in span.rankings)
    ]
    if any(
        _has_other_winners(own, set(map(label, cells))) for span in ranges for own in span.rankings
    ):
        notes.append("not the same at other n")
    notes += [text for cell in cells for text in warnings.of_preparation(cell)]
    if line.cell["timing"].get("clock") == "process":
        notes.append("timed as a whole process")
    marks = {"source changed": "source_changed", "answer not checked": "unchecked"}
    own = (mark for mark, key in marks.items() if any(cell.get(key) for cell in cells))
    return found._replace(note="; ".join(notes), marks=(*found.marks, *own))


def _has_other_winners(ranking: Ranking, winners: set[str]) -> bool:
    """Return whether some of these backends are in the ranking, and are not its only winners."""
    present = winners.intersection(map(label, ranking.cells))
    return bool(present) and present != {label(own.cell) for own in ranking.winners}


def _lead(line: Headline, results: Results) -> Entry:
    if line.kernel.runner_up:
        whose = f"{results.name(line.cell)} " * (len(line.kernel.winners) > 1)
        return Entry(
            line.kernel.lead, note=f"{whose}over {results.name(line.kernel.runner_up.cell)}"
        )
    if line.kernel.places[1:]:
        return Entry(None)
    has_unranked = any(not is_ranked(c) and c["n"] == line.cell["n"] for c in line.cells)
    return Entry(None, note="the only ranked backend" if has_unranked else "the only backend")


def _energy_winners(line: Headline, results: Results) -> Entry:
    kernel, total = line.energies(results.measurements)
    if not (ranking := kernel or total):
        return Entry(None)
    cell = ranking.best.cell
    note = f"{formats.JOULES.text(ranking.best.value)} per {cell['unit']}"
    note += " on the host" * (cell["device_kind"] == "cpu")
    if not kernel:
        note += ", whole process" if is_of_program(cell) else ", whole run"
    note += f", at n = {units.size(cell['n'])}" * (cell["n"] != line.cell["n"])
    if kernel and total and all(own.cell is not cell for own in total.winners):
        note += f"; {results.name(total.best.cell)} in a whole run"
    return _winners(ranking, results)._replace(note=note)


def _times(line: Headline, results: Results) -> Panel:
    """Return a row for each backend of the headline's setting, on all its devices at one size."""
    own = setting(line.cell)
    cells = [cell for cell in results.timed if setting(cell) == own]
    n = sizes_to_rank(cells)[0]
    ranking = rank_cells((c for c in cells if c["n"] == n), "kernel_s", results.measurements)
    series = mpi.series(ranking.cells[:MAX_BACKENDS])
    rows = results.lines(series, lambda cell: point(results.measurements.kernel(cell)))
    title = f"{own.workload}, {own.precision}, n = {units.size(n)}"
    title += f", {line.parameters.partition(': ')[0]}" if line.parameters else ""
    title += f": the fastest {MAX_BACKENDS}" * (len(ranking.cells) > MAX_BACKENDS)
    return in_rows(title, Axis("Kernel time", formats.SECONDS), rows)


def _ratios(lines: list[Headline], results: Results) -> Panel:
    """Return a row for each of one device's headlines, with each backend's best cell."""
    points: dict[str, tuple[str, list[Point]]] = {}
    for row, line in enumerate(lines):
        for backend, (place, *_) in group_by(
            line.kernel.places, lambda p: p.cell["backend"]
        ).items():
            ratio = quotient(place.measured, line.kernel.best)
            note = f"{results.name(place.cell)} takes {units.seconds(place.measured.value)}"
            own = Point(row, ratio.value, ratio.interval, note, bundle_of(place.cell))
            points.setdefault(backend, (results.name(place.cell, backend), []))[1].append(own)
    rows = [f"{line.cell['workload']}, n = {units.size(line.cell['n'])}" for line in lines]
    return Panel(
        lines[0].cell["device"],
        Axis("Problem", categories=rows),
        Axis("Kernel time ÷ the fastest", formats.RATIO, spans=(1, 2)),
        [Line(name, own, *results.styles[k], "none") for k, (name, own) in points.items()],
        is_sideways=True,
    )
