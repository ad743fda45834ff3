"""A section's comparison of MPI on CPUs with single GPUs."""

from collections.abc import Iterator

from kernelwatt.analysis import mpi
from kernelwatt.analysis.measurements import quotient
from kernelwatt.analysis.mpi_vs_gpu import MpiComparison, MpiGpuPair, mpi_comparisons
from kernelwatt.records.schema import Record
from kernelwatt.report import formats
from kernelwatt.report.content import Block
from kernelwatt.report.plots.plot import N_AXIS, Axis, Panel, Plot, Point, level
from kernelwatt.report.results import cell_table, point
from kernelwatt.report.sections.section import Section
from kernelwatt.report.tables.table import Column, Entry, Table

_RATIOS = {
    "speed_up": ("Speed-up of the GPU over MPI", "Speed-up"),
    "per_core": ("Efficiency: speed-up ÷ the GPU's cores", "Speed-up per core"),
    "speed_up_per_n": ("Efficiency: speed-up ÷ n", "Speed-up per item"),
}
_NOTE = (
    "The speed-up is MPI's time over the GPU's kernel, upload and download. These efficiencies are"
    " not parallel efficiencies: they set one f32 unit of the GPU, or one of n threads, against the"
    " whole MPI job. A hollow marker had more ranks than cores."
)


def blocks(section: Section) -> Iterator[Block]:
    """Yield a plot and a table for each series of MPI cells that shares a size with a GPU."""
    for comparison in mpi_comparisons(section.cells):
        items = _plot(section, comparison), _table(section, comparison)
        yield Block(f"One GPU against {comparison.title}", items, is_folded=True)


def _table(section: Section, comparison: MpiComparison) -> Table:
    def ranks(cell: Record) -> Entry:
        shared = f"on {cell['mpi']['cores']} cores"
        return Entry(cell["ranks"], marks=(shared,) * cell["mpi"]["oversubscribed"])

    def speed_up(key: tuple[str, str]) -> Column:
        return Column(
            " ".join(key),
            lambda cell: pair.speed_up if (pair := comparison.pair(cell, key)) else None,
            formats.RATIO,
            is_main=key == next(iter(comparison.gpus)),
            group="Speed-up over MPI",
        )

    columns = [
        Column("n", lambda cell: cell["n"], formats.SIZE, is_main=True),
        Column("Ranks", ranks, formats.COUNT),
        Column("MPI", lambda cell: cell["timing"]["kernel_s"], formats.SECONDS),
        *map(speed_up, comparison.gpus),
    ]
    title = f"Speed-up of each GPU backend over {comparison.title}"
    table = cell_table(section.file_name(comparison.title), title, comparison.mpi, columns)
    return table._replace(rows=[row._replace(device="") for row in table.rows])


def _plot(section: Section, comparison: MpiComparison) -> Plot:
    results, measurements = section.results, section.measurements
    by_size = {cell["n"]: cell for cell in comparison.mpi}

    def of_mpi(found: Point | None, cell: Record) -> Point | None:
        note = " ".join(f"MPI {text}." for text in mpi.warnings(cell))
        return found._replace(note=note, is_hollow=bool(note)) if found else None

    def ratio_panel(quantity: str) -> Panel:
        def ratio(cell: Record) -> Point | None:
            gpu, rival = measurements.read(cell, "with_transfers_s"), by_size.get(cell["n"])
            if not (gpu and rival and (value := getattr(MpiGpuPair(rival, cell), quantity))):
                return None
            speed_up = quotient(measurements.kernel(rival), gpu)
            return of_mpi(point(speed_up._replace(value=value)), rival)

        title, label = _RATIOS[quantity]
        lines = [level(1, list(by_size))] * (quantity == "speed_up")
        lines += results.lines(comparison.gpus, ratio)
        return Panel(title, N_AXIS, Axis(label, formats.RATIO), lines)

    first = comparison.mpi[0]
    times = [
        *results.lines(
            {(first["backend"], first["device"]): comparison.mpi},
            lambda cell: of_mpi(point(measurements.kernel(cell)), cell),
        ),
        *results.lines(comparison.gpus, lambda c: point(measurements.read(c, "with_transfers_s"))),
        *(
            line._replace(name=f"{line.name}, kernel alone", marker="", dashes=":")
            for line in results.lines(comparison.gpus, lambda c: point(measurements.kernel(c)))
        ),
    ]
    time_panel = Panel("Kernel time with transfers", N_AXIS, Axis("Time", formats.SECONDS), times)
    panels = [
        panel._replace(lines=[line._replace(device="") for line in panel.lines])
        for panel in (time_panel, *map(ratio_panel, _RATIOS))
    ]
    title = "The times of MPI and of each GPU backend against n, and their ratios"
    return Plot(section.file_name(comparison.title), title, panels, _NOTE)
