"""A section's speed-ups: over the study's baseline, and over one CPU core and all cores."""

from collections.abc import Iterator

from kernelwatt.analysis import mpi, units, warnings
from kernelwatt.analysis.energy import is_of_program
from kernelwatt.analysis.groups import bundle_of, label
from kernelwatt.analysis.speed_ups import CpuBaselines, SpeedUp, cpu_baselines, over_baseline
from kernelwatt.records.schema import Record
from kernelwatt.report import formats
from kernelwatt.report.content import Block, aside
from kernelwatt.report.plots.plot import N_AXIS, Axis, Panel, Plot, Point, in_rows, level
from kernelwatt.report.results import cell_table, entry, point
from kernelwatt.report.sections.section import Section
from kernelwatt.report.tables.table import CONFIDENCE, ONLY_CSV, Column, Entry, Table

_WHOLE_PROCESSES = "whole processes, because only some backends have their own timer."


def blocks(section: Section) -> Iterator[Block]:
    """Yield the speed-ups over the baseline, if the study names one, and those over the CPU."""
    if backend := section.results.baseline:
        if found := of_section(section):
            name = section.results.name(found[0].baseline, backend)
            items = _plot(section, found, name), _table(section, found, name)
            yield Block(f"Speed-up over {name}", items)
        else:
            yield Block("Speed-up", [aside(f"The baseline, {backend}, has no ranked time here.")])
    if baselines := cpu_baselines(section.timed):
        yield Block("Speed-up over the CPU", [_cpu_table(section, baselines)], is_folded=True)


def of_section(section: Section) -> list[SpeedUp]:
    """Return the speed-ups over the study's baseline, from the largest size down."""
    return over_baseline(section.timed, section.results.baseline, section.measurements)


def macro_key(own: SpeedUp, section: Section) -> str:
    """Return the full name by which the LaTeX macros know a speed-up."""
    backend, device = (
        section.results.anchor(text) for text in (label(own.cell), own.cell["device"])
    )
    return f"{section.name}/{backend}/{device}/{own.cell['n']}"


def _table(section: Section, found: list[SpeedUp], baseline: str) -> Table:
    results = section.results

    def ratio(own: SpeedUp, quantity: str | None) -> Entry:
        if not quantity:
            return Entry(None)
        return entry(own.of(quantity))._replace(marks=("tied",) * own.is_tied(quantity))

    def relative_to(own: SpeedUp) -> Entry:
        is_elsewhere = bundle_of(own.baseline) != bundle_of(own.cell)
        text = f"{results.name(own.baseline)} on {own.baseline['device']}"
        return Entry(text, note=f"from {bundle_of(own.baseline)}" * is_elsewhere)

    baselines = {relative_to(own) for own in found}
    columns = [
        results.backend_column(lambda own: own.cell),
        Column("Device", lambda own: own.cell["device"]),
        Column("n", lambda own: own.cell["n"], formats.SIZE, is_main=True),
        Column("Speed-up", lambda own: ratio(own, own.time), formats.RATIO, CONFIDENCE, True),
        Column("In total time", lambda own: ratio(own, "total_s"), formats.RATIO, CONFIDENCE),
        Column("In energy", lambda own: ratio(own, own.energy), formats.RATIO, CONFIDENCE),
        Column("Relative to", relative_to),
        Column("Macro key", lambda own: macro_key(own, section), outputs=ONLY_CSV),
    ]
    notes = ["Each value is the baseline's divided by the backend's, at the same n."]
    if len(baselines) == 1:
        columns[-2] = columns[-2]._replace(outputs=ONLY_CSV)
        notes.append(f"The baseline is {baselines.pop().value}.")
    if any(own.time == "total_s" for own in found):
        notes.append(f"Some speed-ups compare {_WHOLE_PROCESSES}")
    notes += dict.fromkeys(text for own in found for text in warnings.of_preparation(own.cell))
    name, title = section.file_name("baseline"), f"Speed-up of the kernel over {baseline}"
    rows = sorted(found, key=lambda own: (-own.cell["n"], own.cell["timing"]["kernel_s"]))
    doubts = dict.fromkeys(text for own in rows for text in warnings.of_kernel_time(own.cell))
    table = cell_table(name, title, rows, columns, lambda own: own.cell)
    return table._replace(notes=notes, warnings=list(doubts))


def _plot(section: Section, found: list[SpeedUp], baseline: str) -> Plot:
    by_cell = {id(own.cell): own for own in found}
    cells, sizes = [own.cell for own in found], {own.cell["n"] for own in found}

    def speed_up(cell: Record) -> Point | None:
        return point(by_cell[id(cell)].of(by_cell[id(cell)].time))

    lines = section.results.lines(mpi.series(cells), speed_up)
    title, axis = f"Speed-up over {baseline}", Axis("Speed-up of the kernel", formats.RATIO)
    if len(sizes) > 1:
        panel = Panel(title, N_AXIS, axis, [level(1, list(sizes)), *lines])
    else:
        panel = in_rows(
            f"{title} at n = {units.size(min(sizes))}", axis._replace(spans=(1,)), lines
        )
    return Plot(section.file_name("baseline"), title, [panel], "The bars span the 95% intervals.")


def _cpu_table(section: Section, baselines: CpuBaselines) -> Table:
    one_core, all_cores, cells = baselines
    is_mixed = any(warnings.mixed_clocks(cells))

    def seconds(cell: Record) -> float:
        return cell["timing"]["total_s" if is_mixed else "kernel_s"]

    def over(heading: str, baseline: Record | None) -> Column:
        return Column(
            f"Over {heading}",
            lambda cell: seconds(baseline) / seconds(cell) if baseline else None,
            formats.RATIO,
            is_main=baseline is one_core,
        )

    is_one_core = one_core.get("threads", 1) * one_core["ranks"] == 1
    columns = [
        section.results.backend_column(),
        Column("Device", lambda cell: cell["device"]),
        Column(f"Time per {section.unit}", lambda c: seconds(c) / c["work"], formats.ROUGH_SECONDS),
        over("one core (serial)" if is_one_core else label(one_core), one_core),
    ]
    if all_cores or not is_of_program(one_core):
        has_threads = all_cores and "threads" in all_cores
        heading = label(all_cores) if all_cores and has_threads else "all cores (numba_cpu)"
        columns.append(over(heading, all_cores))
    title = f"Speed-up over the CPU at n = {units.size(one_core['n'])}"
    table = cell_table(section.file_name("speed-ups"), title, cells, columns)
    return table._replace(notes=[f"This table compares {_WHOLE_PROCESSES}"] * is_mixed)
