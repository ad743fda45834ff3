"""Where a section's total times go: a pass's phases, or a program's timer and whole process."""

from collections.abc import Callable, Iterator

from markupsafe import Markup

from kernelwatt.analysis import mpi, units
from kernelwatt.analysis.energy import is_of_program
from kernelwatt.analysis.groups import bundle_of
from kernelwatt.records.schema import Record, Timing
from kernelwatt.report import formats
from kernelwatt.report.content import Block, aside
from kernelwatt.report.plots.plot import N_AXIS, Axis, Line, Panel, Plot, Point
from kernelwatt.report.plots.styles import PHASES
from kernelwatt.report.results import cell_table
from kernelwatt.report.sections.section import Section
from kernelwatt.report.tables.table import ONLY_PAGE, Column, Entry, Table

_LINES = {
    "allocate": (PHASES["allocate"], "o", "-"),
    "upload": (PHASES["upload"], "s", "-"),
    "enqueue": ("#117733", "^", ":"),
    "kernel": (PHASES["run"], "D", "-"),
    "free": ("#CC3311", "X", "-"),
}
_UNSYNCHRONISED = (
    "A launch returns as soon as it is queued. A timer that does not wait for the GPU gives the"
    " kernels only that time, and gives the rest to the next call that must wait, which here is the"
    " free. The unsynchronised times come from passes of their own, with no synchronisation between"
    " the phases."
)
_Reader = Callable[[Timing], dict[str, float | None]]


def blocks(section: Section) -> Iterator[Block]:
    """Yield the tables of phases and of whole processes, and any unsynchronised times."""
    rankings = section.rankings.items()
    if any(cell["timing"]["phases_s"] for cell in section.cells):
        key = Markup(" ").join(
            Markup('<span class="backend"><i style="background:{}"></i>{}</span>').format(c, name)
            for name, c in PHASES.items()
        )
        tables = [_phases(section, n, ranking.cells) for n, ranking in rankings]
        yield Block("Phases of the total time", [aside(key), *tables], is_folded=True)
    yield Block("Whole processes", [_processes(section, n, own.cells) for n, own in rankings])
    series = mpi.series([cell for cell in section.cells if "unsynchronised_s" in cell["timing"]])
    if own := list(series.values()):
        items = aside(_UNSYNCHRONISED), _plot(section, own), _unsynchronised_table(section, own)
        yield Block("With and without waiting for the GPU", items, is_folded=True)


def _usage(heading: str, key: str) -> Column:
    return Column(heading, lambda cell: cell.get("usage", {}).get(key), formats.BYTES)


def _phases(section: Section, n: int, ranked: list[Record]) -> Table:
    def phase(name: str, heading: str = "") -> Column:
        heading = heading or name.capitalize()
        return Column(heading, lambda c: c["timing"]["phases_s"].get(name), formats.ROUGH_SECONDS)

    def backend(cell: Record) -> Entry:
        return section.results.backend(cell)._replace(note=cell["device"] * has_several_devices)

    cells = [cell for cell in ranked if cell["timing"]["phases_s"]]
    has_several_devices = len({cell["device"] for cell in cells}) > 1
    columns = [
        Column("Backend", backend, is_main=True),
        Column("Total", _total_with_bar, formats.ROUGH_SECONDS, is_main=True, outputs=ONLY_PAGE),
        *map(phase, [*PHASES, "free", "import"]),
        phase("compile", "Compile or load"),
        Column("Enqueue", lambda cell: cell["timing"]["enqueue_s"], formats.ROUGH_SECONDS),
        Column("Total, warm pool", lambda c: c["timing"]["warm_total_s"], formats.ROUGH_SECONDS),
        _usage("Peak card memory", "peak_device_bytes"),
    ]
    title = f"Phases at n = {units.size(n)}"
    return cell_table(section.file_name("phases", n), title, cells, columns)


def _total_with_bar(cell: Record) -> Entry:
    total_s, phases_s = cell["timing"]["total_s"], cell["timing"]["phases_s"]
    parts = "".join(
        f'<i style="flex:{1000 * phases_s[name] / total_s:.0f};background:{colour}"></i>'
        for name, colour in PHASES.items()
        if name in phases_s
    )
    return Entry(
        total_s, text=Markup(f'{units.seconds(total_s, 3)}<span class="bar">{parts}</span>')
    )


def _processes(section: Section, n: int, ranked: list[Record]) -> Table:
    def own_timer(cell: Record) -> float | None:
        return cell["timing"]["kernel_s"] if cell["timing"].get("clock") == "program" else None

    columns = [
        section.results.backend_column(),
        Column("Device", lambda cell: cell["device"]),
        Column("Its own timer", own_timer, formats.SECONDS),
        Column("Whole process", lambda c: c["timing"]["total_s"], formats.SECONDS, is_main=True),
        _usage("Peak host memory", "peak_host_bytes"),
        _usage("Peak GPU memory", "peak_device_bytes"),
    ]
    name, title = section.file_name("processes", n), f"Whole processes at n = {units.size(n)}"
    return cell_table(name, title, filter(is_of_program, ranked), columns)


def _synchronised(timing: Timing) -> dict[str, float | None]:
    return {**timing["phases_s"], "enqueue": timing["enqueue_s"], "kernel": timing["kernel_s"]}


def _unsynchronised(timing: Timing) -> dict[str, float | None]:
    return {**timing["unsynchronised_s"], "kernel": timing["unsynchronised_s"].get("run")}


_TIMERS: dict[str, _Reader] = {"Synchronised": _synchronised, "Unsynchronised": _unsynchronised}


def _unsynchronised_table(section: Section, all_series: list[list[Record]]) -> Table:
    def column(group: str, name: str) -> Column:
        return Column(
            name.capitalize(),
            lambda cell: _TIMERS[group](cell["timing"]).get(name),
            formats.ROUGH_SECONDS,
            is_main=name == "kernel",
            group=group,
        )

    columns = [
        section.results.backend_column(),
        Column("n", lambda cell: cell["n"], formats.SIZE),
        *(column("Synchronised", name) for name in _LINES),
        *(column("Unsynchronised", name) for name in _LINES if name != "enqueue"),
        Column("Device", lambda cell: cell["device"]),
    ]
    title, cells = "Phases at the largest n, by both timers", [own[-1] for own in all_series]
    return cell_table(section.file_name("unsynchronised"), title, cells, columns)


def _plot(section: Section, all_series: list[list[Record]]) -> Plot:
    def line(series: list[Record], read: _Reader, name: str) -> Line:
        points = [
            Point(cell["n"], seconds, bundle=bundle_of(cell))
            for cell in series
            if (seconds := read(cell["timing"]).get(name))
        ]
        return Line(name, points, *_LINES[name])

    panels = [
        Panel(
            f"{section.results.name(series[0])} on {series[0]['device']}, {timer.lower()}",
            N_AXIS,
            Axis("Time", formats.ROUGH_SECONDS),
            [line(series, read, name) for name in _LINES],
        )
        for series in all_series
        if series[1:]
        for timer, read in _TIMERS.items()
    ]
    note = (
        "Medians. A synchronised timer reads what each phase takes. Once the queue is full, a"
        " launch waits too."
    )
    title = "The phases against n, as each timer reads them"
    return Plot(section.file_name("phases"), title, panels, note, shares_y=True)
