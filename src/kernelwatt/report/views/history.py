"""The view of a study's history: each cell's time and energy over its runs, and what changed."""

from collections.abc import Sequence
from pathlib import Path

from kernelwatt.analysis import units
from kernelwatt.analysis.groups import date, label, setting
from kernelwatt.analysis.measurements import MeasuredValue, Measurements, quotient
from kernelwatt.analysis.ranking import are_tied
from kernelwatt.analysis.timeline import Observation, timelines
from kernelwatt.api.errors import BadInput
from kernelwatt.records import bundle
from kernelwatt.records.history import measurement_ids
from kernelwatt.records.key import group_by
from kernelwatt.records.schema import Record
from kernelwatt.report import formats, names
from kernelwatt.report.content import Block, Item, View, cautions, paragraph
from kernelwatt.report.plots.plot import Axis, Panel, Plot, Point
from kernelwatt.report.results import Results, entry, point, problem_text
from kernelwatt.report.sections.across import varied_params_by_workload
from kernelwatt.report.tables.table import CONFIDENCE, Column, Entry, Table, table_of

MAX_RUNS, MAX_BYTES = 30, 60_000_000
"""The view reads only the latest runs, as far as they are within both limits."""
_NO_CHANGE = "nothing that is recorded"
_RATIO_NOTE = (
    "A ratio is to the cell's last ranked time. It is tied by the same rule as two backends are."
    " Runs on different days can differ by more than that, so use kernelwatt compare to test for a"
    " regression."
)


def view(paths: Sequence[Path], results: Results) -> View:
    """Return the view, given the bundles of the study's history from the oldest."""
    unreadable: list[str] = []
    runs = _runs(paths, [r for r in results.unmerged if "origin" not in r], unreadable)
    last = max(runs, default=0)
    found = timelines(
        (k, results.measurements if k == last else Measurements(r)) for k, r in runs.items()
    )
    steps = [step for own in found for step in own]
    problems = group_by(steps, lambda s: (setting(s.cell), s.cell["device"], s.cell["n"]))
    repeated = [own for own in problems.values() if any(step.before for step in own)]
    intro: list[Item] = [cautions(unreadable)]
    if not repeated:
        text = (
            "No cell has been measured twice. Once a later run measures one again, it appears here."
        )
        return View("history", "History", [*intro, paragraph(text)])
    text = f"This shows runs {min(runs)} to {last} of this study."
    if len(problems) > len(repeated):
        text += " It leaves out the sizes and problems that were measured only once."
    short = varied_params_by_workload([own[0].cell for own in repeated])
    repeated.sort(key=lambda own: (-max(step.run for step in own), -own[0].cell["n"]))
    blocks = [_pane(own, short[own[0].cell["workload"]], list(runs), results) for own in repeated]
    blocks.append(Block("The runs", [_runs_table(runs, steps)], is_folded=True))
    selectors = "Workload", "Device", "Problem", "Size"
    return View("history", "History", [*intro, paragraph(text)], blocks, selectors)


def _runs(
    paths: Sequence[Path], current: list[Record], unreadable: list[str]
) -> dict[int, list[Record]]:
    """Return the records of each run by its number. The last run is the one in this report."""
    found, size = dict[int, list[Record]](), 0
    for number, path in list(enumerate(paths, 1))[: -MAX_RUNS - 1 : -1]:
        try:
            if (size := size + path.stat().st_size) > MAX_BYTES and len(found) > 1:
                break
            found[number] = bundle.read(path)
        except (BadInput, OSError) as error:
            unreadable.append(f"Run {number} is left out: {error}")
    is_saved = measurement_ids(found.get(len(paths), [])) == measurement_ids(current)
    found[max(len(paths) + (not is_saved), 1)] = current
    return dict(sorted(found.items()))


def _pane(
    steps: list[Observation], short: dict[str, str], runs: list[int], results: Results
) -> Block:
    cell = steps[0].cell
    own, size = setting(cell), units.size(cell["n"])
    name = f"{names.of_setting(own)}-{names.joined('history', cell['device'], cell['n'])}"
    subject = f"{problem_text(own)}, n = {size}, on {cell['device']}"
    details = own.precision, short[own.params], names.of_protocol(own.protocol)
    choice = own.workload, cell["device"], ", ".join(filter(None, details)), size
    items = _plot(name, steps, runs, results), _table(name, steps, results)
    return Block(subject, items, False, results.anchor(name), choice, is_pane=True, subject=subject)


def _plot(name: str, steps: list[Observation], runs: list[int], results: Results) -> Plot:
    by_backend = group_by(steps, lambda own: label(own.cell))
    series = {(backend, ""): [own.cell for own in found] for backend, found in by_backend.items()}
    observed = {id(step.cell): step for step in steps}
    cell = steps[0].cell

    def panel(title: str, axis: Axis, quantity: str) -> Panel:
        def at(cell: Record) -> Point | None:
            own = observed[id(cell)]
            if not (found := point(getattr(own, quantity), runs.index(own.run))):
                return None
            note = f"Measured {_when(cell)}" + f". Changed: {'; '.join(own.changes)}" * bool(
                own.changes
            )
            return found._replace(note=note, is_ringed=bool(own.changes))

        return Panel(
            title, Axis("Run", categories=list(map(str, runs))), axis, results.lines(series, at)
        )

    whose = "The host's" if cell["device_kind"] == "cpu" else "The GPU's"
    panels = [
        panel("Kernel time in each run", Axis("Kernel time", formats.SECONDS), "time"),
        panel(
            f"{whose} energy in each run",
            Axis(f"Energy per {cell['unit']}", formats.JOULES),
            "energy",
        ),
    ]
    note = (
        "A cell has a point in each run that measured it. A ring marks one whose code, packages or"
        " machine had changed since its point before."
    )
    return Plot(name, "Time and energy over the study's runs", panels, note)


def _table(name: str, steps: list[Observation], results: Results) -> Table:
    def change(now: MeasuredValue | None, before: MeasuredValue | None) -> Entry:
        if not (now and before):
            return Entry(None)
        return entry(quotient(now, before))._replace(marks=("tied",) * are_tied(now, before))

    def time(step: Observation) -> Entry:
        cell = step.cell
        state = "unranked" if cell["status"] == "ok" else cell["status"]
        found = entry(step.time) if step.time else Entry(None, marks=(state,))
        return found._replace(brief=units.listed(step.changes))

    def changes(step: Observation) -> str:
        return "; ".join(step.changes) or _NO_CHANGE if step.before else ""

    columns = [
        Column("Run", lambda s: Entry(s.run, note=_when(s.cell)), formats.COUNT, is_main=True),
        results.backend_column(lambda step: step.cell),
        Column("Kernel", time, formats.SECONDS, CONFIDENCE, is_main=True),
        Column(
            "Time ÷ before",
            lambda s: change(s.time, s.before and s.before.time),
            formats.RATIO,
            CONFIDENCE,
        ),
        Column(
            f"Energy per {steps[0].cell['unit']}",
            lambda s: entry(s.energy),
            formats.JOULES,
            CONFIDENCE,
        ),
        Column(
            "Energy ÷ before",
            lambda s: change(s.energy, s.before and s.before.energy),
            formats.RATIO,
            CONFIDENCE,
        ),
        Column("What changed", changes),
    ]
    ordered = sorted(steps, key=lambda step: -step.run)
    return table_of(name, "Each measurement, from the latest", ordered, columns)._replace(
        notes=[_RATIO_NOTE]
    )


def _runs_table(runs: dict[int, list[Record]], steps: list[Observation]) -> Table:
    by_run = group_by(steps, lambda own: own.run)

    def changes(run: int) -> str:
        return units.listed(
            list(dict.fromkeys(c for own in by_run.get(run, []) for c in own.changes))
        )

    columns = [
        Column("Run", lambda run: run, formats.COUNT, is_main=True),
        Column("Last measurement", lambda run: _when(max(runs[run], key=date)), is_main=True),
        Column("New cells or values", lambda run: len(by_run.get(run, [])), formats.COUNT),
        Column("What changed", changes),
    ]
    return table_of(
        "history", "The study's runs", [run for run in reversed(runs) if runs[run]], columns
    )


def _when(record: Record) -> str:
    return f"{date(record)[:16].replace('T', ' ')} UTC" if date(record) else ""
