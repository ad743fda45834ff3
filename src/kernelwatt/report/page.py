"""Render records as one HTML page that needs no network."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from kernelwatt.analysis import gpus
from kernelwatt.analysis.ceilings import Ceilings, LimitShare
from kernelwatt.analysis.claims.evaluation import evaluate
from kernelwatt.analysis.cross_check import cross_checks
from kernelwatt.analysis.groups import (
    DEFAULT_ENERGY_PROTOCOL,
    RecordsByCell,
    Setting,
    label,
    machine,
    setting,
)
from kernelwatt.analysis.headlines import headlines
from kernelwatt.analysis.measurements import Measurements
from kernelwatt.analysis.repeats import pooled
from kernelwatt.analysis.tuning import tunings
from kernelwatt.analysis.unranked import is_ranked, screened
from kernelwatt.records.claim import Claim
from kernelwatt.records.key import group_by
from kernelwatt.records.kinds import CELL
from kernelwatt.records.listing import Listings
from kernelwatt.records.schema import Record
from kernelwatt.report.assets import Assets
from kernelwatt.report.plots.canvas import Plot
from kernelwatt.report.plots.roofline import roofline
from kernelwatt.report.sections.chapter import Chapter, chapters
from kernelwatt.report.sections.provenance import machines
from kernelwatt.report.sections.section import section
from kernelwatt.report.sections.workload_parts import Context, appendices
from kernelwatt.report.tables import manuscript
from kernelwatt.report.tables.energy import energy_tables, power_tables
from kernelwatt.report.tables.latex import latex
from kernelwatt.report.templating import templates


class DeviceLimits(NamedTuple):
    """One machine's measured limits, and its cells' shares of them."""

    origin: str
    device: str
    ceilings: dict[str, Record]
    cells: list[tuple[Record, LimitShare]]
    plot: Plot | None


def page(
    title: str,
    records: list[Record],
    claims: Sequence[Claim] = (),
    listings: Listings | None = None,
    files: dict[str, bytes] | None = None,
    processes: int = 1,
) -> str:
    """Return the report's HTML.

    If `files` is given, it receives the page's plots, tables and LaTeX, by their paths in the
    generated folder. `processes` is how many may render plots at once.
    """
    measurements, measured = Measurements(records), screened(records)
    all_repeats, records = CELL.select(measured), pooled(measured)
    all_repeats = [cell for cell in all_repeats if "rejected_by_search" not in cell]
    cells = CELL.select(records)
    timed = [cell for cell in cells if cell["status"] == "ok"]
    ceilings, assets = Ceilings(records), Assets(files)
    lines, evaluated = headlines(measurements, ceilings), evaluate(list(claims), measurements)
    parts = chapters(timed, lines, listings or Listings(files_of={}, texts={}))
    environment = templates(assets)
    energies, ncu = RecordsByCell(records, DEFAULT_ENERGY_PROTOCOL), RecordsByCell(records, "ncu")

    tuned = group_by(tunings(measured, measurements), lambda own: setting(own.winner.cell))
    by_setting, sections, bodies = group_by(timed, setting), [], {}
    for key in (key for key in _by_priority(parts) if assets.has_room("sections")):
        has_plots = assets.has_room("plots")
        one = section(by_setting[key], measurements, ceilings, ncu, has_plots, tuned.get(key, []))
        sections.append(one)
        body = environment.get_template("section.html").render(section=one, energies=energies)
        bodies[key] = assets.charge_to_budget(body, "sections", "plots")
        assets.keep(f"latex/{one.name}.tex", manuscript.times(one, measurements).encode())
    energy, power = list(energy_tables(records)), list(power_tables(records))
    for name, text in (
        ("macros", manuscript.macros(evaluated)),
        ("claims", manuscript.claims(evaluated)),
        ("energy", latex(energy, booktabs=True)),
        ("power", latex(power, booktabs=True)),
    ):
        assets.keep(f"latex/{name}.tex", text.encode())

    not_ok = group_by(
        (record for record in records if record["status"] != "ok"),
        lambda r: (r["status"], setting(r), label(r), r["device"], r["reason"]),
    )
    html = environment.get_template("page.html").render(
        title=title,
        timed=timed,
        statuses=Counter(record["status"] for record in all_repeats if "origin" not in record),
        included=Counter(record["origin"] for record in all_repeats if "origin" in record),
        unranked_count=sum(bool(c.get("unranked")) for c in all_repeats if "origin" not in c),
        unranked=[record for record in records if record.get("unranked")],
        changed={setting(cell) for cell in timed if cell.get("source_changed")},
        headlines=lines,
        chapters=parts,
        sections=sections,
        bodies=bodies,
        claims=group_by(evaluated, lambda one: one.claim["source"]),
        gpu_specs=gpus.gpu_specs(timed, ceilings),
        gpu_comparisons=gpus.gpu_comparisons(measurements),
        has_gross_times=any(cell["protocol"]["version"] == 1 for cell in cells),
        appendices=appendices(cells, Context(ncu)),
        device_limits=_device_limits(list(filter(is_ranked, timed)), ceilings),
        metered=[record for record in records if "energy" in record],
        energy_tables=energy,
        power_tables=power,
        profiled=[record for record in records if "profile" in record],
        cross_checks=cross_checks(records),
        not_ok=sorted(not_ok.items(), key=lambda item: item[0][0] == "skipped"),
        machines=machines(measured),
        repeats=max((record["repeat"] for record in all_repeats), default=1),
    )
    return assets.with_plots(html, processes)


def _by_priority(parts: list[Chapter]) -> list[Setting]:
    """Return the settings in the order in which they get space on a page of limited size.

    Those in a `Chapter.featured` come first. Within each group, the study's own come before
    included ones.
    """
    ranked = [(key, key not in part.featured) for part in parts for key in part.settings]
    return [key for key, _ in sorted(ranked, key=lambda item: (item[1], bool(item[0].origin)))]


def _device_limits(ranked: list[Record], ceilings: Ceilings) -> list[DeviceLimits]:
    by_machine = group_by(ranked, machine)
    found = []
    for key, limits in ceilings.best.items():
        own = [(cell, ceilings.share_of(cell)) for cell in by_machine.get(key, [])]
        found.append(DeviceLimits(*key, limits, own, roofline(limits, own)))
    return found
