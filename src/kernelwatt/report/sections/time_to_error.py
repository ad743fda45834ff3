"""A Monte Carlo section's time and energy to reach a given standard error."""

from collections.abc import Iterator

from kernelwatt.analysis import units
from kernelwatt.analysis.groups import label
from kernelwatt.analysis.time_to_error import TimeToError, time_to_error
from kernelwatt.report import formats
from kernelwatt.report.content import Block
from kernelwatt.report.results import cell_table
from kernelwatt.report.sections.rankings import rank_entry
from kernelwatt.report.sections.section import Section
from kernelwatt.report.tables.table import Column, Table

_SCALED = "These are scaled from {} at this n, with an error that falls as 1/√n."
_WHOLE_PASS = (
    "Every energy includes allocating and copying, because at least one backend has no energy for"
    " its kernel alone."
)
_SUSPICIOUS = (
    "states a smaller standard error than the reference at the same n. That is right only if it"
    " uses a better estimator, which no check can tell."
)


def blocks(section: Section) -> Iterator[Block]:
    """Yield a table for each ranking whose answers have standard errors."""
    tables = [
        _table(section, n, found)
        for n, ranking in section.rankings.items()
        if (found := time_to_error(ranking.cells, section.measurements))
    ]
    yield Block("Time to reach an error", tables)


def _table(section: Section, n: int, found: TimeToError) -> Table:
    quickest_s, rough = found.costs[0].time.measured.value, formats.plain(".3g")
    columns = [
        Column("#", lambda cost: rank_entry(cost.time), formats.COUNT, is_main=True),
        section.results.backend_column(lambda cost: cost.cell),
        Column("Device", lambda cost: cost.cell["device"]),
        Column("Value", lambda cost: cost.cell["answer"]["value"], formats.plain(".7g")),
        Column("Standard error", lambda cost: cost.cell["answer"]["standard_error"], rough),
        Column("n needed", lambda cost: cost.n, rough),
        Column("Time", lambda cost: cost.time.measured.value, formats.ROUGH_SECONDS, is_main=True),
        Column("× quickest", lambda cost: cost.time.measured.value / quickest_s, formats.RATIO),
        Column("Energy", lambda cost: cost.energy and cost.energy.measured.value, formats.JOULES),
        Column("# by energy", lambda cost: rank_entry(cost.energy), formats.COUNT),
    ]
    if found.is_whole_pass_energy:  # the CSV file has no notes
        columns.append(Column("Energy of", lambda cost: cost.energy and "a whole pass"))
    title = f"To a standard error of {found.target_error:.3g}, from n = {units.size(n)}"
    name = section.file_name("to-error", n)
    table = cell_table(name, title, found.costs, columns, lambda cost: cost.cell)
    doubts = [f"{label(own.cell)} {_SUSPICIOUS}" for own in found.costs if own.has_suspicious_error]
    return table._replace(notes=[_note(found)], warnings=doubts)


def _note(found: TimeToError) -> str:
    scaled = _SCALED.format("the kernel's time and energy")
    if found.is_whole_pass_energy:
        basis = "the kernel's time and a whole pass's energy"
        scaled = f"{_SCALED.format(basis)} {_WHOLE_PASS}"
    if all(cost.has_reference_error for cost in found.costs):
        spread = f"the reference's spread per {found.costs[0].cell['unit']}"
        return f"{scaled} Each standard error is {spread}, divided by √n."
    return f"{scaled} Each standard error is the backend's own."
