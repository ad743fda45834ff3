"""The view of the cells that have no ranked time: those that are not ok, and the unranked ones."""

from kernelwatt.analysis.groups import bundle_of, label, setting
from kernelwatt.records.key import group_by
from kernelwatt.records.schema import FAULTS, Record
from kernelwatt.report import formats
from kernelwatt.report.content import Block, View, paragraph
from kernelwatt.report.results import Results, cell_table, problem_column
from kernelwatt.report.sections.rankings import unranked_table
from kernelwatt.report.tables.table import RANGE, Column, Entry, Table

_UNRANKED = (
    "Their answers passed the check, but their times are in doubt, so they win nothing and settle"
    " no claim. Their energies are only in records.jsonl."
)
_DOCTOR = "Where software is missing, kernelwatt doctor gives the command that would add it."


def view(results: Results) -> View:
    """Return the view. It lists an included failure even if another bundle has a time for it."""
    not_ok = [record for record in results.unmerged if record["status"] != "ok"]
    unranked = [cell for cell in results.timed if cell.get("unranked")]
    unranked += [r for r in results.records if r.get("unranked") and "timing" not in r]
    doubted = unranked_table("unranked", unranked, results, problem_column())._replace(
        notes=[_UNRANKED]
    )
    blocks = [
        Block("Cells that are not ok", [_not_ok(not_ok, results)], anchor="not-ok"),
        Block("Unranked cells", [doubted], anchor="unranked"),
    ]
    intro = [] if not_ok or unranked else [paragraph("Every cell is ok, and has a ranked time.")]
    return View("missing", "Skipped and failed", intro, blocks)


def _not_ok(records: list[Record], results: Results) -> Table:
    """Return a row for the records that differ only in size. Failures come before skips."""

    def key(record: Record) -> tuple[object, ...]:
        return record["status"], setting(record), label(record), record["device"], record["reason"]

    def sizes(own: list[Record]) -> Entry:
        low, high = min(r["n"] for r in own), max(r["n"] for r in own)
        return Entry(low, (low, high))

    def status(own: list[Record]) -> Entry:
        return Entry(own[0]["status"], css_class="fault" if own[0]["status"] in FAULTS else "")

    def reason(own: list[Record]) -> Entry:
        text = "Rejected by the search: " * ("rejected_by_search" in own[0]) + own[0]["reason"]
        return Entry(text, brief=own[0]["status"])

    groups = sorted(
        group_by(records, key).values(),
        key=lambda own: (bool(bundle_of(own[0])), own[0]["status"] == "skipped"),
    )
    columns = [
        Column("Status", status),
        problem_column(lambda own: own[0]),
        results.backend_column(lambda own: own[0]),
        Column("Device", lambda own: own[0]["device"]),
        Column("n", sizes, formats.SIZE, RANGE),
        Column("Reason", reason, is_main=True),
    ]
    table = cell_table("not-ok", "Each status and its reason", groups, columns, lambda own: own[0])
    return table._replace(notes=[_DOCTOR])
