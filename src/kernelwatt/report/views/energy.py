"""The view of energy and power, with a pane for each problem that was metered."""

from collections.abc import Iterator
from typing import Any

from markupsafe import Markup

from kernelwatt.analysis import energy, units
from kernelwatt.analysis.groups import label, origin_and_device, series_key, setting
from kernelwatt.analysis.headlines import outcome
from kernelwatt.analysis.measurements import energies_of
from kernelwatt.analysis.ranking import Ranking, rank_cells
from kernelwatt.records.key import group_by
from kernelwatt.records.schema import Record
from kernelwatt.report import formats, names
from kernelwatt.report.content import Block, Item, View, aside, link, paragraph
from kernelwatt.report.plots.plot import Axis, Panel, Plot, in_rows
from kernelwatt.report.results import (
    Results,
    cell_table,
    device_text,
    point,
    problem_column,
)
from kernelwatt.report.sections.across import varied_params_by_workload
from kernelwatt.report.sections.workload_hooks import counterpart
from kernelwatt.report.tables.table import Column, Table
from kernelwatt.report.views import energy_tables


def view(results: Results) -> View | None:
    """Return the view, or None if no energy was measured."""
    if not (problems := energy_tables.problems(results)):
        return None
    metered = [record for own in problems for record in own if "energy" in record]
    short = varied_params_by_workload(metered)
    cells = group_by(results.measurements.cells, energy_tables.problem)
    blocks, firsts = [], {}
    for records in problems:
        first = next(record for record in records if "energy" in record)
        title = energy_tables.problem(first)
        params = short[first["workload"]][setting(first).params]
        size = ", ".join(
            filter(None, [f"{first['precision']}, n = {units.size(first['n'])}", params])
        )
        anchor = results.anchor("energy", first["workload"], size)
        items = [
            aside(setting(first).params),
            *_winners(cells.get(title, []), results),
            *energy_tables.energy_tables(records, results),
            *energy_tables.power_tables(records, results),
        ]
        is_included = all("origin" in record for record in records)
        choice = first["workload"], size
        blocks.append(
            Block(
                ", ".join(choice),
                items,
                anchor=anchor,
                choice=choice,
                is_pane=True,
                is_included=is_included,
            )
        )
        firsts[anchor] = first
    blocks.append(Block("The device's state in each loop", [_states(metered, results)], True))
    intro = [aside(" ".join(_scope(metered))), *_counterparts(firsts)]
    return View("energy", "Energy", intro, blocks, ["Workload", "Problem"])


def _counterparts(firsts: dict[str, Record]) -> Iterator[Markup]:
    """Yield links to the tables that repeat a paper's, given a record for each pane's anchor."""
    found = [
        (kind, published, link(anchor, record["workload"]))
        for kind in ("energy", "power")
        for anchor, record in firsts.items()
        if (published := counterpart(kind, record))
    ]
    for (kind, published), own in group_by(found, lambda item: item[:2]).items():
        form = Markup("The {} tables of {} are the counterparts of {} in {}.")
        yield paragraph(
            form.format(kind, Markup(" and ").join(item[2] for item in own), *published)
        )


def _scope(metered: list[Record]) -> Iterator[str]:
    """Yield the sentences that say what these energies cover."""
    covers = {record["energy"].get("covers", "gpu") for record in metered}
    if covers - {"host"}:
        yield (
            "A GPU's energy is that of the whole GPU, with its idle power, while the work is"
            " repeated."
        )
    if "module" in covers:
        yield "Where a note says so, the meter also covers the CPU and its memory."
    if any("host" in record["energy"] for record in metered):
        yield (
            "Host energy is that of all the machine's CPU sockets, their idle power and any other"
            " work included. A GPU cell's whole cost is the GPU's energy plus its host's, so"
            " compare only that sum with a CPU cell's."
        )
    if not all(map(energy.is_of_program, metered)):
        yield "The whole run is allocate to download, and the free that makes room for the next."
    if any(map(energy.is_of_program, metered)):
        yield (
            "A program's energy is that of its whole process, with its start-up, even if it has its"
            " own timer."
        )
    yield (
        "± is twice the standard uncertainty within one measurement, without the sensor's own"
        " error. energy.csv and power.csv have every value of the ranked cells."
    )


def _winners(cells: list[Record], results: Results) -> Iterator[Item]:
    """Yield each device's winners by energy, and a chart of one problem's ranked cells."""
    panels = []
    for key, own in group_by(cells, origin_and_device).items():
        # Energy is measured once for a cell, whichever protocols timed it.
        once = [first for first, *_ in group_by(own, label).values()]
        kernel, total = (rank_cells(once, of, results.measurements) for of in energies_of(own[0]))
        found = {"the kernel": kernel, "a whole run": total}
        if energy.is_of_program(own[0]):
            found = {"the whole process": total}
        found = {what: ranking for what, ranking in found.items() if ranking.places[1:]}
        said = (
            f"By the energy of {what}, {outcome(r, results.name)}." for what, r in found.items()
        )
        if found:
            yield paragraph(Markup("<b>{}.</b> {}").format(device_text(*key), " ".join(said)))
            panels.append(_panel(*next(iter(found.items())), device_text(*key), results))
    if panels:
        name = f"{names.of_setting(setting(cells[0])._replace(origin=''))}-energy-{cells[0]['n']}"
        subject = energy_tables.problem(cells[0])
        yield Plot(name, "Energy of each backend", panels, subject=subject)


def _panel(what: str, ranking: Ranking, device: str, results: Results) -> Panel:
    by_cell = {id(place.cell): place.measured for place in ranking.places}
    lines = results.lines(
        group_by(ranking.cells, series_key), lambda cell: point(by_cell[id(cell)])
    )
    axis = Axis(f"Energy per {ranking.best.cell['unit']}", formats.JOULES, is_log=False, spans=(0,))
    return in_rows(f"Energy of {what} on {device}", axis, lines)


def _states(metered: list[Record], results: Results) -> Table:
    def of_loop(heading: str, key: str, shown: formats.Format, factor: float = 1) -> Column:
        return Column(heading, lambda r: None if r[2][key] is None else factor * r[2][key], shown)

    def throttles(row: Any) -> str | None:
        reasons = row[2]["throttle_reasons"]
        return None if reasons is None else ", ".join(reasons) or "nothing"

    rows = [(record, *loop) for record in metered for loop in energy.loops(record).items()]
    columns = [
        problem_column(lambda row: row[0]),
        Column("n", lambda row: row[0]["n"], formats.SIZE),
        results.backend_column(lambda row: row[0]),
        Column("Device", lambda row: row[0]["device"]),
        Column("Loop", lambda row: row[1]),
        Column("Source", lambda row: row[0]["energy"]["source"]),
        of_loop("Window", "window_s", formats.ROUGH_SECONDS),
        of_loop("Runs", "runs", formats.plain(",.1f")),
        Column("Idle power", lambda row: row[0]["energy"]["idle_power_w"], formats.si("W")),
        of_loop("SM clock", "sm_clock_mhz", formats.si("Hz", 4), 1e6)._replace(is_main=True),
        of_loop("Memory clock", "memory_clock_mhz", formats.si("Hz", 4), 1e6),
        of_loop("Hottest", "temperature_c", formats.plain(".0f", "°C")),
        Column("Clocks held down by", throttles),
    ]
    title = "The device's state while its energy was measured"
    return cell_table("energy-loops", title, rows, columns, lambda row: row[0])
