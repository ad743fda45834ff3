"""A section's strong scaling, over threads and over MPI ranks."""

from collections.abc import Iterator
from typing import NamedTuple

from kernelwatt.analysis import mpi, units
from kernelwatt.analysis.groups import bundle_of
from kernelwatt.analysis.scaling import Scaling, ScalingStep, over_ranks, over_threads
from kernelwatt.report import formats
from kernelwatt.report.content import Block, Item
from kernelwatt.report.plots.plot import Axis, Line, Panel, Plot, Point
from kernelwatt.report.plots.styles import dashes, numbered
from kernelwatt.report.results import cell_table
from kernelwatt.report.sections.section import Section
from kernelwatt.report.tables.table import CONFIDENCE, Column, Entry, Table

_METHOD = (
    "The speed-up is relative to the fewest {0} with a ranked time at that n. The efficiency is the"
    " speed-up divided by the growth in {0}."
)
_COMMUNICATING = (
    "Communicating is a rank's mean time in MPI during a run, with its waits for slower ranks. It"
    " is not known for a program."
)


class _Row(NamedTuple):
    scaling: Scaling
    step: ScalingStep


def blocks(section: Section) -> Iterator[Block]:
    """Yield a plot and a table for each axis along which some backend was scaled."""
    for ending, find in (("threads", over_threads), ("scaling", over_ranks)):
        if scalings := find(section.cells, section.measurements):
            name, axis = section.file_name(ending), scalings[0].axis
            lines = [scaling for scaling in scalings if scaling.steps[1:]]
            items: list[Item] = [_plot(section, name, lines)] if lines else []
            items.append(_table(section, name, scalings))
            yield Block(f"Strong scaling over {axis}", items, is_folded=not lines)


def _table(section: Section, name: str, scalings: list[Scaling]) -> Table:
    def relative(quantity: str, heading: str, unit: formats.Format) -> Column:
        def read(row: _Row) -> Entry:
            if not row.scaling.steps[1:]:
                return Entry(None)
            return Entry(getattr(row.step, quantity), getattr(row.step, f"{quantity}_interval"))

        return Column(heading, read, unit, CONFIDENCE, is_main=quantity == "speed_up")

    def backend(row: _Row) -> Entry:
        return section.results.backend(row.step.record, row.scaling.label)

    def device(row: _Row) -> Entry:
        return Entry(row.step.record["device"], note="; ".join(mpi.warnings(row.step.record)))

    axis = scalings[0].axis
    columns = [
        Column("Backend", backend, is_main=True),
        Column("Device", device),
        Column("n", lambda row: row.step.record["n"], formats.SIZE),
        Column(axis.capitalize(), lambda row: row.step.workers, formats.COUNT, is_main=True),
        Column("Kernel", lambda row: row.step.record["timing"]["kernel_s"], formats.SECONDS),
        Column("Relative to", lambda row: row.scaling.baseline),
        relative("speed_up", "Speed-up", formats.RATIO),
        relative("efficiency", "Efficiency", formats.PERCENT),
    ]
    if axis == "ranks":
        columns += [
            Column(
                "Communicating",
                lambda row: row.step.record["mpi"]["communication_s"],
                formats.ROUGH_SECONDS,
            ),
            Column("Communicating", lambda row: row.step.communicating, formats.PERCENT),
            Column("MPI", lambda row: row.step.record["mpi"]["library"]),
        ]
    rows = [_Row(scaling, step) for scaling in scalings for step in scaling.steps]
    title = f"Speed-up and parallel efficiency by the number of {axis}"
    table = cell_table(name, title, rows, columns, lambda row: row.step.record)
    return table._replace(notes=[_METHOD.format(axis), *[_COMMUNICATING] * (axis == "ranks")])


def _plot(section: Section, name: str, scalings: list[Scaling]) -> Plot:
    axis, counts = scalings[0].axis, Axis(scalings[0].axis.capitalize())

    def shares(title: str, quantity: str) -> Panel:
        y = Axis(title, formats.PERCENT, is_log=False, spans=(0, 1))
        return Panel(title, counts, y, _lines(section, scalings, quantity))

    ideals = []
    for low in sorted({scaling.steps[0].workers for scaling in scalings}):
        high = max(own.steps[-1].workers for own in scalings if own.steps[0].workers == low)
        ideals.append(Line("ideal", [Point(low, 1), Point(high, high / low)]))
    speed_ups = [*ideals, *_lines(section, scalings, "speed_up")]
    panels = [
        Panel("Speed-up", counts, Axis("Speed-up", formats.RATIO), speed_ups),
        shares("Parallel efficiency", "efficiency"),
        *([shares("Time communicating", "communicating")] if axis == "ranks" else []),
    ]
    note = "The vertical bars span the 95% intervals."
    if any(point.is_hollow for line in speed_ups for point in line.points):
        note += " A hollow marker had more ranks than cores or GPUs, and says nothing of scaling."
    return Plot(name, f"Scaling against the number of {axis}", panels, note)


def _lines(section: Section, scalings: list[Scaling], quantity: str) -> list[Line]:
    has_several_devices = len({own.steps[0].record["device"] for own in scalings}) > 1
    backends, lines = list[str](), []
    for scaling in scalings:
        cell = scaling.steps[0].record
        name = section.results.name(cell, scaling.label)
        name += f" on {cell['device']}" * has_several_devices + f", n = {units.size(cell['n'])}"
        name += f", from {scaling.baseline}" * (scaling.steps[0].workers > 1)
        points = [
            _point(step, quantity) for step in scaling.steps if getattr(step, quantity) is not None
        ]
        style, earlier = section.results.styles[cell["backend"]], backends.count(cell["backend"])
        marker = numbered(earlier).marker if earlier else style.marker
        lines.append(Line(name, points, style.colour, marker, dashes(earlier), cell["device"]))
        backends.append(cell["backend"])
    return lines


def _point(step: ScalingStep, quantity: str) -> Point:
    note = " ".join(f"It {text}." for text in mpi.warnings(step.record))
    value, interval = getattr(step, quantity), getattr(step, f"{quantity}_interval", None)
    return Point(step.workers, value, interval, note, bundle_of(step.record), is_hollow=bool(note))
