"""A workload's source code, and each backend's lines of code beside its speed."""

from collections.abc import Iterator
from pathlib import PurePath

from markupsafe import Markup

from kernelwatt.analysis.groups import rate, setting
from kernelwatt.analysis.line_count import lines_of_code
from kernelwatt.analysis.unranked import is_ranked
from kernelwatt.analysis.warnings import of_preparation
from kernelwatt.records.schema import PLUGIN_PREFIX, Record
from kernelwatt.report import formats, names
from kernelwatt.report.content import Block, aside, link
from kernelwatt.report.results import Results, cell_table
from kernelwatt.report.sections.across import varied_params
from kernelwatt.report.tables.table import Column, Entry, Table

_NOTE = (
    "Lines of code leave out blank lines, comments and docstrings. The first count is of the files"
    " that are named after a backend, with its host code. The second adds the helpers and"
    " generators that it may use, but not its problem, its runtime or any library. The source is"
    " today's."
)


def blocks(cells: list[Record], results: Results) -> Iterator[Block]:
    """Yield the table and the listings, given one workload's timed cells."""
    workload, texts = cells[0]["workload"], results.listings["texts"]
    files_of = results.listings["files_of"].get(workload, {})
    files = dict.fromkeys(name for cell in cells for name in files_of.get(cell["backend"], []))
    lines = {name: lines_of_code(name, texts[name]) for name in files}
    by_backend = {
        backend: {f: lines[f] for f in own if f in lines} for backend, own in files_of.items()
    }
    yield Block("Lines of code and speed", [_table(cells, by_backend, results)], is_folded=True)
    listings = [
        Block(
            name.removeprefix(PLUGIN_PREFIX),
            [
                *_others(name, files_of, workload, results),
                Markup("<pre>{}</pre>").format(texts[name]),
            ],
            is_folded=True,
            anchor=results.source_anchor(workload, name),
        )
        for name in files
    ]
    yield Block("Source code", listings, is_folded=True)


def _others(
    name: str, files_of: dict[str, list[str]], workload: str, results: Results
) -> list[Markup]:
    """Return links to the other files of the backends whose first file this is."""
    others = dict.fromkeys(f for own in files_of.values() if own[:1] == [name] for f in own[1:])
    links = (link(results.source_anchor(workload, f), f.rpartition("/")[2]) for f in others)
    return [aside("It also uses " + Markup(", ").join(links) + ".")] if others else []


def _table(cells: list[Record], lines: dict[str, dict[str, int]], results: Results) -> Table:
    """Show each backend by its cell in the overview's ranking, or else by its largest cell."""
    workload, shown, slowdowns = cells[0]["workload"], dict[str, Record](), {}
    for line in (own for own in results.headlines if own.cell["workload"] == workload):
        for place in line.kernel.places:
            shown.setdefault(place.cell["backend"], place.cell)
            slowdowns[id(place.cell)] = place.measured.value / line.kernel.best.value
    for cell in sorted(cells, key=lambda cell: ("origin" in cell, -cell["n"])):
        shown.setdefault(cell["backend"], cell)
    short = varied_params(list(shown.values()))

    def own_lines(cell: Record) -> int | None:
        files = lines.get(cell["backend"], {}).items()
        named = (
            count for name, count in files if PurePath(name).stem.rstrip("_") == cell["backend"]
        )
        return sum(named) or None

    def problem(cell: Record) -> Entry:
        text = ", ".join(filter(None, [cell["precision"], short[setting(cell).params]]))
        return Entry(text, note=" ".join(of_preparation(cell)))

    def speed(cell: Record) -> Entry:
        return Entry(rate(cell)) if is_ranked(cell) else Entry(None, marks=("unranked",))

    columns = [
        results.backend_column(),
        Column("Lines of code", own_lines, formats.COUNT, is_main=True),
        Column(
            "With helpers",
            lambda c: sum(lines.get(c["backend"], {}).values()) or None,
            formats.COUNT,
        ),
        Column(names.of_rate(cells[0]["unit"]), speed, formats.si("")),
        Column("× fastest there", lambda cell: slowdowns.get(id(cell)), formats.RATIO),
        Column("Device", lambda cell: cell["device"]),
        Column("n", lambda cell: cell["n"], formats.SIZE),
        Column("Problem", problem),
    ]
    title = f"Lines of code and speed of each backend of {workload}"
    table = cell_table(names.joined("source", workload), title, shown.values(), columns)
    return table._replace(
        notes=[_NOTE, "The speeds on different devices or at different n are not comparable."]
    )
