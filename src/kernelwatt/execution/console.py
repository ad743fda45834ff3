"""What a run prints for people: the cells that it would measure, and a summary at its end."""

import logging
import statistics
import textwrap
from collections import Counter
from collections.abc import Iterator
from typing import Any, cast

from tabulate import tabulate

from kernelwatt.analysis import cell_names, cells_csv, units, unranked, warnings
from kernelwatt.analysis.headlines import Headline, headlines, outcome
from kernelwatt.analysis.measurements import Measurements
from kernelwatt.analysis.tuning import tunings
from kernelwatt.measure.job import Job
from kernelwatt.planning.cell import Cell
from kernelwatt.records.key import CellKey, group_by
from kernelwatt.records.kinds import CELL
from kernelwatt.records.schema import FAULTS, Record
from kernelwatt.text import printable

MAX_LINES = 20
"""The limit for each list that is printed: failures, warnings, results. The report has all."""
MAX_TIED = 4
"""How many of a workload's tied winners the shortest table of results shows."""
MAX_PREPARES = 40
"""How many characters of a backend's `prepares` the table of results shows."""

Result = tuple[Record, dict[str, Any]]
"""An ok cell and its row of cells.csv."""

logger = logging.getLogger(__name__)


class Console:
    """Prints one run's lines, and names each cell with the parameters that its study sets."""

    def __init__(self, cells: list[Cell]) -> None:
        self._shown_params: dict[str, set[str]] = {}
        for cell in cells:
            declared = cell.problem.parameters().items()
            names = (name for name, own in declared if getattr(cell.problem, name) != own.default)
            self._shown_params.setdefault(cell.workload.name, set()).update(names)

    def title(self, record: Record) -> str:
        """Return a cell's full name, such as "slab cuda f32 n=1e6 layers=100 on NVIDIA H100"."""
        repeat = f" repeat={record['repeat']}" if record["repeat"] > 1 else ""
        return f"{self._name(record)}{repeat} on {printable(record['device'])}"

    def list_jobs(self, jobs: list[Job]) -> None:
        """Print a line for each cell that a dry run would measure."""
        for job in jobs:
            print(f"  {self.title(job['record'])}")

    def summarise(self, records: list[Record]) -> bool:
        """Print the failures, the warnings and the results. Return whether any cell has a fault."""
        rejected = [record for record in records if "rejected_by_search" in record]
        _log(logging.INFO, [f"rejected by the search: {self._fault(r)}" for r in rejected])
        records = [record for record in records if "rejected_by_search" not in record]
        faults = [r for r in records if r["status"] in FAULTS]
        _log(logging.INFO, list(map(self._fault, faults)))
        found = warnings.of_run(records)
        _log(logging.WARNING, [f"{self.title(r)} {text}" if r else text for r, text in found])
        measurements = Measurements(records)
        lines = headlines(measurements)
        if table := self._results_table(records, lines):
            print(f"\n{table}\n")
        _print_fastest([line for line in lines if line.kernel.places[1:]])
        self._print_tunings(records, measurements)
        cells = CELL.select(records)
        counts = Counter(cell["status"] for cell in cells)
        print("Cells:", ", ".join(f"{n} {status}" for status, n in counts.items()) or "none")
        if doubted := sum(bool(c.get("unranked")) for c in CELL.select(unranked.screened(records))):
            print(f"  {doubted} ok but unranked: the warnings above say why")
        skipped = Counter(cell["reason"] for cell in cells if cell["status"] == "skipped")
        for reason, count in skipped.most_common(3):
            print(f"  {count} skipped: {printable(reason)}")
        return bool(faults)

    def _fault(self, record: Record) -> str:
        return f"{record['status']}: {self.title(record)}: {record['reason']}"

    def _print_tunings(self, records: list[Record], measurements: Measurements) -> None:
        found = tunings(records, measurements)
        for own in found[:MAX_LINES]:
            cell = own.winner.cell
            default = {**cell, "tunables": cell["default_tunables"], "repeat": 1}
            print(f"{self.title(cast(Record, default))}: {printable(own.summary)}")
            print(f"  {printable(own.line_to_paste)}\n")
        if found[MAX_LINES:]:
            print(f"The column `winner` of cells.csv has {len(found) - MAX_LINES} more winners.\n")

    def _name(self, record: Record) -> str:
        return printable(cell_names.title(record, self._shown_params.get(record["workload"], ())))

    def _results_table(self, records: list[Record], lines: list[Headline]) -> str:
        results, caption = _shortened(list(_results(records)), lines)
        tables = []
        for device, own in group_by(results, lambda result: result[0]["device"]).items():
            columns = {
                f"On {printable(device)}": [self._name(cell) for cell, _ in own],
                "kernel time": [units.seconds(_kernel_s(row)) for _, row in own],
                "rate": list(map(_rate_text, own)),
            }
            if any(row.get("clock") == "program" for _, row in own):
                are_programs = all("program" in cell["provenance"] for cell, _ in own)
                title = "whole process" if are_programs else "total time"
                columns[title] = [units.seconds(row["total_s"]) for _, row in own]
            columns |= _energy_columns([row for _, row in own])
            if any(declared := [printable(cell.get("prepares", "")) for cell, _ in own]):
                columns["prepares"] = [textwrap.shorten(text, MAX_PREPARES) for text in declared]
            tables.append(tabulate(columns, "keys", disable_numparse=True))
        return "\n\n".join(filter(None, [*tables, caption]))


def _log(level: int, lines: list[str]) -> None:
    for line in lines[:MAX_LINES]:
        logger.log(level, "%s", printable(line))
    if len(lines) > MAX_LINES:
        logger.info("... and %d more, which the report lists", len(lines) - MAX_LINES)


def _print_fastest(lines: list[Headline]) -> None:
    """Print the same winners as the report's overview."""
    for line in lines[:MAX_LINES]:
        cell = line.cell
        problem = ", ".join(
            filter(None, [f"{cell['precision']} n={units.size(cell['n'])}", line.parameters])
        )
        print(
            printable(f"{cell['workload']} on {cell['device']} ({problem}): {outcome(line.kernel)}")
        )
    if lines:
        print()


def _results(records: list[Record]) -> Iterator[Result]:
    """Yield each ok cell once, however many repeats it has, unless one of them was wrong."""
    pairs = zip(CELL.select(records), cells_csv.rows(records), strict=True)
    usable = ((cell, row) for cell, row in pairs if "timing" in cell and row["repeats"])
    for repeats in group_by(usable, lambda pair: _cell_key(pair[0])).values():
        cell, row = repeats[0]
        yield (
            cell,
            {**row, "total_s": statistics.median(c["timing"]["total_s"] for c, _ in repeats)},
        )


def _shortened(results: list[Result], lines: list[Headline]) -> tuple[list[Result], str]:
    """Return few enough results for one screen, and a caption that says which were kept."""
    if len(results) <= MAX_LINES:
        return results, ""
    series = group_by(results, lambda result: _cell_key(result[0]).without("n")).values()
    everything, results = results, [max(own, key=lambda result: result[0]["n"]) for own in series]
    kept = "each backend at its largest size"
    if len(results) > MAX_LINES:
        winners = {_cell_key(own.cell) for line in lines for own in line.kernel.winners[:MAX_TIED]}
        results = [(cell, row) for cell, row in everything if _cell_key(cell) in winners]
        kept = "the fastest of each workload"
    return results, f"This shows {kept}. The report and cells.csv have every cell."


def _cell_key(cell: Record) -> CellKey:
    return CellKey.of(cell).without("repeat")


def _energy_columns(rows: list[dict[str, Any]]) -> dict[str, list[str]]:
    """Return the columns of energy that have a value. A program has only that of its whole run."""
    columns = {}
    for title, key in (("energy", "joules_per_unit"), ("host energy", "host_joules_per_unit")):
        totals = [row.get(f"total_{key}") for row in rows]
        if any(totals) and any(row.get("clock") == "program" for row in rows):
            columns[f"total {title} per unit"] = [units.prefixed(j, "J", 3) for j in totals]
        elif any(joules := [row.get(key) for row in rows]):
            columns[f"{title} per unit"] = [units.prefixed(j, "J", 3) for j in joules]
    return columns


def _kernel_s(row: dict[str, Any]) -> float:
    return float(row.get("pooled_kernel_s") or row["kernel_s"])


def _rate_text(result: Result) -> str:
    cell, row = result
    return f"{_rate(result):.3g} {printable(cell['unit'])}/s" if row["ranked"] else "unranked"


def _rate(result: Result) -> float:
    return result[0]["work"] / _kernel_s(result[1])
