"""Turn records into one HTML file that needs no network."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from kernelwatt.analysis import cards
from kernelwatt.analysis.ceilings import Ceilings, Standing
from kernelwatt.analysis.claims import judge
from kernelwatt.analysis.cross_check import cross_checks
from kernelwatt.analysis.groups import Companions, Setting, label, machine, setting
from kernelwatt.analysis.headlines import headlines
from kernelwatt.analysis.libraries import libraries
from kernelwatt.analysis.readings import Readings
from kernelwatt.analysis.repeats import pooled
from kernelwatt.records.claim import Claim
from kernelwatt.records.key import group_by
from kernelwatt.records.listing import Listings
from kernelwatt.records.schema import Record
from kernelwatt.report import manuscript
from kernelwatt.report.canvas import Drawing
from kernelwatt.report.chapter import Chapter, chapters
from kernelwatt.report.energy_tables import energy_tables, power_tables
from kernelwatt.report.exhibits import Exhibits
from kernelwatt.report.latex import latex
from kernelwatt.report.provenance import machines
from kernelwatt.report.roofline import roofline
from kernelwatt.report.section import section
from kernelwatt.report.template import templates


class Roof(NamedTuple):
    origin: str
    device: str
    ceilings: dict[str, Record]
    cells: list[tuple[Record, Standing]]
    figure: Drawing | None


def page(
    title: str,
    records: list[Record],
    claims: Sequence[Claim] = (),
    listings: Listings | None = None,
    files: dict[str, bytes] | None = None,
    processes: int = 1,
) -> str:
    """`files` gets the page's figures and tables, by their paths in the generated folder."""
    counted = [record for record in records if record["kind"] == "cell"]
    measured, readings, records = records, Readings(records), pooled(records)
    cells = [record for record in records if record["kind"] == "cell"]
    timed = [cell for cell in cells if cell["status"] == "ok"]
    ceilings, exhibits = Ceilings(records), Exhibits(files)
    lines, judged = headlines(readings, ceilings), judge(list(claims), readings)
    parts = chapters(timed, lines, listings or Listings(files_of={}, texts={}))
    environment = templates(exhibits)
    energies, ncu = Companions(records, "sustained"), Companions(records, "ncu")

    by_setting, sections, bodies = group_by(timed, setting), [], {}
    for key in (key for key in _by_priority(parts) if exhibits.has_room("sections")):
        sections.append(one := section(by_setting[key], ceilings, ncu, exhibits.has_room("drawn")))
        body = environment.get_template("section.html").render(section=one, energies=energies)
        bodies[key] = exhibits.charged(body, "sections", "drawn")
        exhibits.keep(f"latex/{one.name}.tex", manuscript.times(one, readings).encode())
    energy, power = list(energy_tables(records)), list(power_tables(records))
    for name, text in (
        ("macros", manuscript.macros(judged)),
        ("claims", manuscript.claims(judged)),
        ("energy", latex(energy, booktabs=True)),
        ("power", latex(power, booktabs=True)),
    ):
        exhibits.keep(f"latex/{name}.tex", text.encode())

    not_ok = group_by(
        (record for record in records if record["status"] != "ok"),
        lambda r: (r["status"], setting(r), label(r), r["device"], r["reason"]),
    )
    html = environment.get_template("page.html").render(
        title=title,
        statuses=Counter(record["status"] for record in counted if "origin" not in record),
        included=Counter(record["origin"] for record in counted if "origin" in record),
        changed={setting(cell) for cell in timed if cell.get("source_changed")},
        headlines=lines,
        chapters=parts,
        sections=sections,
        bodies=bodies,
        claims=group_by(judged, lambda one: one.claim["source"]),
        cards=cards.cards(timed, ceilings),
        contests=cards.contests(readings),
        has_gross_times=any(cell["protocol"]["version"] == 1 for cell in cells),
        libraries=libraries(cells),
        roofs=_roofs(timed, ceilings),
        metered=[record for record in records if "energy" in record],
        energy_tables=energy,
        power_tables=power,
        profiled=[record for record in records if "profile" in record],
        cross_checks=cross_checks(records),
        not_ok=sorted(not_ok.items(), key=lambda item: item[0][0] == "skipped"),
        machines=machines(measured),
        repeats=max((record["repeat"] for record in counted), default=1),
    )
    return exhibits.with_figures(html, processes)


def _by_priority(parts: list[Chapter]) -> list[Setting]:
    """If the page runs out of room, it has shown what the first table links to, and its own."""
    ranked = [(key, key not in part.featured) for part in parts for key in part.settings]
    return [key for key, _ in sorted(ranked, key=lambda item: (item[1], bool(item[0].origin)))]


def _roofs(timed: list[Record], ceilings: Ceilings) -> list[Roof]:
    by_machine = group_by(timed, machine)
    roofs = []
    for key, limits in ceilings.best.items():
        own = [(cell, ceilings.standing(cell)) for cell in by_machine.get(key, [])]
        roofs.append(Roof(*key, limits, own, roofline(limits, own)))
    return roofs
