"""The first view: what was measured and where, what is missing, and each workload's winners."""

from collections import Counter
from collections.abc import Iterator

from markupsafe import Markup

from kernelwatt.analysis import cell_names, units, warnings
from kernelwatt.analysis.groups import date, label, origin_and_device
from kernelwatt.analysis.headlines import Headline
from kernelwatt.records.key import group_by
from kernelwatt.records.kinds import CELL
from kernelwatt.records.schema import FAULTS, Record
from kernelwatt.report.assets import Assets
from kernelwatt.report.content import Block, Item, View, aside, cautions, link, paragraph
from kernelwatt.report.results import Results
from kernelwatt.report.views import winners

MAX_REASONS, MAX_REASON_LENGTH = 2, 120
_NOT_COMPARABLE = (
    "Each device was measured with its own backends and sizes, so these tables do not compare"
    " devices."
)


def view(title: str, results: Results, assets: Assets) -> View:
    """Return the overview. The study's own results come first, and the included ones after them."""
    cells = [cell for cell in CELL.select(results.unmerged) if "rejected_by_search" not in cell]
    own_cells = [cell for cell in cells if "origin" not in cell]
    by_origin = group_by(results.headlines, lambda line: "origin" in line.cell)
    own, included = by_origin.get(False, []), by_origin.get(True, [])
    intro: list[Item] = [
        paragraph(_measured_here(own_cells)),
        paragraph(Markup(" ").join(_missing(own_cells, results))),
        cautions(_warnings(results)),
    ]
    if not results.headlines:
        why = "Every timed cell is unranked" if results.timed else "No cell was measured"
        intro.append(cautions([f"{why}, so there is nothing to rank."]))
    blocks = [Block("Measured here", _results(own, results, has_chart=True))] if own else []
    if included:
        origins = Counter(cell["origin"] for cell in cells if "origin" in cell)
        counts = f"{origins.total():,} cells are included from {units.listed(list(origins))}."
        if any(cell.get("source_changed") for cell in cells):
            counts += " “source changed” marks those whose code or protocol is no longer today's."
        items = [aside(counts), *_results(included, results, has_chart=not own)]
        blocks.append(Block("Measured elsewhere", items, is_included=True))
    if results.headlines:
        path = assets.keep_table(winners.table("headlines", "Winners", results.headlines, results))
        files = assets.links({"All winners as CSV": f"{path}.csv", "as LaTeX": f"{path}.tex"})
        blocks[-1] = blocks[-1]._replace(items=[*blocks[-1].items, aside(files)])
    return View("overview", title, intro, blocks, max_screens=2)


def _results(lines: list[Headline], results: Results, has_chart: bool) -> list[Item]:
    items: list[Item] = [winners.chart(lines, results)] if has_chart else []
    by_device = group_by(lines, lambda line: origin_and_device(line.cell))
    if len(by_device) > 1 and any(origin for origin, _ in by_device):
        items.append(
            aside(
                _NOT_COMPARABLE
                + Markup(" {} compares them on like work.").format(link("devices", "Devices"))
            )
        )
    for index, ((origin, device), own) in enumerate(by_device.items()):
        name = results.anchor("headlines", device, origin)
        table = winners.table(name, "The winners of each workload", own, results)
        table = table._replace(subject=units.with_origin(origin, device))
        is_folded = bool(origin) and (index > 0 or not has_chart)
        items.append(Block(f"{device}: {_count(len(own), 'workload')}", [table], is_folded))
    return items


def _measured_here(cells: list[Record]) -> str:
    if not (timed := [cell for cell in cells if cell["status"] == "ok"]):
        return "This study measured no cell itself."
    workloads, devices = (
        list(dict.fromkeys(cell[k] for cell in timed)) for k in ("workload", "device")
    )
    what = _count(len(workloads), "workload") if workloads[3:] else units.listed(workloads)
    day = max(map(date, timed))[:10]
    text = f"This study measured {_count(len(timed), 'cell')} of {what} on {units.listed(devices)}"
    text += f", last on {day}." if day else "."
    if unchecked := sum(bool(cell.get("unchecked")) for cell in timed):
        return text + " The answers passed their checks, except as noted below." * (
            unchecked < len(timed)
        )
    return f"{text} Every time belongs to an answer that passed its check."


def _missing(cells: list[Record], results: Results) -> Iterator[str]:
    """Yield a sentence for each way in which some of the study's own cells have no ranked time."""
    if not cells:
        return
    by_status = group_by(cells, lambda cell: cell["status"])
    for status in (own for own in FAULTS if own in by_status):
        names = list(dict.fromkeys(f"{label(c)} in {c['workload']}" for c in by_status[status]))
        count = f"{len(by_status[status]):,} {status}"
        yield Markup('<b class="fault">{}:</b> {}.').format(count, units.listed(names))
    if skipped := by_status.get("skipped"):
        reasons = Counter(cell["reason"] for cell in skipped).most_common()
        texts = [
            units.shortened(reason.rstrip("."), MAX_REASON_LENGTH)
            for reason, _ in reasons[:MAX_REASONS]
        ]
        texts += [f"and {_count(len(reasons) - MAX_REASONS, 'other reason')}"] * bool(
            reasons[MAX_REASONS:]
        )
        yield Markup("<b>{:,} skipped:</b> {}.").format(len(skipped), "; ".join(texts))
    if unranked := [
        cell for cell in results.timed if cell.get("unranked") and "origin" not in cell
    ]:
        names = list(dict.fromkeys(f"{label(c)} in {c['workload']}" for c in unranked))
        form = Markup("<b>{:,} unranked</b> for a doubtful time: {}.")
        yield form.format(len(unranked), units.listed(names))
    if unranked or by_status.keys() - {"ok"}:
        yield link("missing", "See which, and why.")
    else:
        yield "No cell was skipped or failed."


def _warnings(results: Results) -> Iterator[str]:
    """Yield what a reader must know before trusting the winners."""
    yield from results.failed_sections
    if unchecked := list(dict.fromkeys(c["workload"] for c in results.timed if c.get("unchecked"))):
        yield (
            f"No answer was checked for {', '.join(unchecked)}: a run only had to exit with status"
            " 0."
        )
    for workload, cells in group_by(results.timed, lambda cell: cell["workload"]).items():
        yield from (f"{workload}: {text}" for text in warnings.mixed_clocks(cells))
    own = [cell for cell in results.measurements.cells if "origin" not in cell]
    if results.baseline and not any(
        cell["backend"] == results.baseline for cell in results.measurements.cells
    ):
        yield f"The baseline, {results.baseline}, has no ranked time, so there are no speed-ups."
    if above := [cell for cell in own if results.measurements.ceilings.share_of(cell).warnings]:
        names = list(dict.fromkeys(cell_names.title(cell, ()) for cell in above))
        text = f"Some cells pass a measured limit of the hardware: {units.listed(names)}. "
        yield text + link("devices", "See why.")


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
