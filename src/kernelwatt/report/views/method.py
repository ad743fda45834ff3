"""The view of the method: how cells were measured and compared, and on what hardware."""

from collections.abc import Iterator

import jinja2
from markupsafe import Markup

from kernelwatt.analysis import merging, units
from kernelwatt.analysis.energy import is_of_program
from kernelwatt.analysis.groups import bundle_of, date, machine
from kernelwatt.analysis.merging import same_cell_key
from kernelwatt.records.key import group_by
from kernelwatt.records.kinds import CELL
from kernelwatt.records.schema import Record
from kernelwatt.report import formats
from kernelwatt.report.content import Block, View, definitions, paragraph
from kernelwatt.report.results import Results, cell_table, problem_column
from kernelwatt.report.tables.table import Column, Table

_MERGING = (
    "The study's own cells are never ranked against included ones. The included bundles are merged,"
    f" so that a problem on a device has one ranking. {merging.RULE} Energies and profiles are"
    " chosen in the same way. A cell that was skipped, failed or timed out replaces no other. Each"
    " row and point names its bundle, and cells.csv has the cells of all bundles."
)


def view(results: Results, template: jinja2.Template) -> View:
    """Return the view. `template` has the text that describes the measurements."""
    timed, cells = results.timed, CELL.select(results.records)
    text = template.render(
        timed=timed,
        programs=list(filter(is_of_program, timed)),
        unchecked=[cell for cell in timed if cell.get("unchecked")],
        in_shared_process=[c for c in timed if c.get("provenance", {}).get("shared_process")],
        has_gross_times=any(cell["protocol"]["version"] == 1 for cell in cells),
        repeats=max((cell["repeat"] for cell in cells), default=1),
    )
    blocks = []
    if any("origin" in record for record in results.records):
        replaced = Block(
            "The measurements that were left out", [_replaced(results)], is_folded=True
        )
        blocks.append(Block("Included bundles", [paragraph(_MERGING), replaced], anchor="merging"))
    blocks.append(
        Block("Hardware and software", list(_machines(results.unmerged)), anchor="provenance")
    )
    return View("method", "Method", [Markup(text)], blocks)


def _replaced(results: Results) -> Table:
    """Return the included cells that merging left out, beside the ones that count."""
    kept = {same_cell_key(cell): cell for cell in results.timed if "origin" in cell}
    pairs = [
        (cell, other)
        for cell in CELL.select(results.unmerged)
        if "timing" in cell and (other := kept.get(same_cell_key(cell)))
        # Two studies can share a record, and both their bundles then hold it.
        if bundle_of(cell) != bundle_of(other) and date(cell) != date(other)
    ]

    def ratio(pair: tuple[Record, Record]) -> float:
        return pair[0]["timing"]["kernel_s"] / pair[1]["timing"]["kernel_s"]

    columns = [
        problem_column(lambda pair: pair[0]),
        results.backend_column(lambda pair: pair[0]),
        Column("Device", lambda pair: pair[0]["device"]),
        Column("n", lambda pair: pair[0]["n"], formats.SIZE),
        Column("Kernel", lambda pair: pair[0]["timing"]["kernel_s"], formats.SECONDS),
        Column("÷ the time that counts", ratio, formats.plain(".3f"), is_main=True),
        Column("Replaced from", lambda pair: bundle_of(pair[1])),
    ]
    title = "Included cells that another bundle's replaced"
    return cell_table("replaced", title, pairs, columns, lambda pair: pair[0])


def _machines(records: list[Record]) -> Iterator[Block]:
    """Yield the provenance of each machine's ok records. If they differ, all values are listed."""
    measured = (record for record in records if record["status"] == "ok")
    for (origin, device), own in group_by(measured, machine).items():
        facts: dict[str, set[str]] = {}
        for name, value in (fact for record in own for fact in _facts(record).items() if fact[1]):
            facts.setdefault(name, set()).add(str(value))
        items = [definitions((name, "; ".join(sorted(values))) for name, values in facts.items())]
        yield Block(units.with_origin(origin, device), items, is_folded=bool(origin))


def _facts(record: Record) -> dict[str, object]:
    provenance = record.get("provenance", {})
    return {
        "date": date(record)[:10],
        **{name: value for name, value in provenance.items() if isinstance(value, str)},
        **{name: value for name, value in provenance.get("hardware", {}).items() if name != "name"},
        **provenance.get("versions", {}),
        "flags": " ".join(provenance.get("flags", [])),
    }
