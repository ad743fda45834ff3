"""Turn records into one HTML file that needs no network and no script."""

from collections import Counter
from pathlib import Path
from typing import NamedTuple

import jinja2

from kernelwatt.analysis import energy, teams
from kernelwatt.analysis.ceilings import Ceilings, Standing, needs
from kernelwatt.analysis.cross_check import cross_checks
from kernelwatt.analysis.groups import Companions, group_by, label, machine, rate, setting
from kernelwatt.analysis.libraries import libraries
from kernelwatt.analysis.repeats import pooled
from kernelwatt.analysis.to_error import to_error
from kernelwatt.records.format import Record
from kernelwatt.records.profile import METRICS
from kernelwatt.report import units
from kernelwatt.report.energy_tables import energy_tables, power_tables
from kernelwatt.report.roofline import roofline
from kernelwatt.report.section import section
from kernelwatt.report.styles import PHASES, style

MOST_FIGURES, MOST_PROFILES, MOST_ENTRIES = 60, 100, 12


class Roof(NamedTuple):
    origin: str
    device: str
    ceilings: dict[str, Record]
    cells: list[tuple[Record, Standing]]
    figure: str | None


class Machine(NamedTuple):
    origin: str
    device: str
    facts: dict[str, str]


def page(title: str, records: list[Record]) -> str:
    counted = [record for record in records if record["kind"] == "cell"]
    measured, records = records, pooled(records)
    cells = [record for record in records if record["kind"] == "cell"]
    ceilings = Ceilings(records)
    settings = group_by((record for record in cells if record["status"] == "ok"), setting)
    ncu, sections, drawn = Companions(records, "ncu"), [], 0
    for own in settings.values():
        sections.append(section(own, ceilings, ncu, drawn < MOST_FIGURES))
        drawn += sections[-1].figures
    not_ok = group_by(
        (record for record in records if record["status"] != "ok"),
        lambda r: (r["status"], setting(r), label(r), r["device"], r["reason"]),
    )
    return _template().render(
        title=title,
        statuses=Counter(record["status"] for record in counted if "origin" not in record),
        included=Counter(record["origin"] for record in counted if "origin" in record),
        sections=sections,
        has_gross_times=any(cell["protocol"]["version"] == 1 for cell in cells),
        libraries=libraries(cells),
        roofs=_roofs(cells, ceilings),
        energies=Companions(records, "sustained"),
        metered=[record for record in records if "energy" in record],
        energy_tables=list(energy_tables(records)),
        power_tables=list(power_tables(records)),
        profiled=[record for record in records if "profile" in record],
        cross_checks=cross_checks(records),
        not_ok=sorted(not_ok.items(), key=lambda item: item[0][0] == "skipped"),
        machines=_machines(measured),
        repeats=max((record["repeat"] for record in counted), default=1),
    )


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    filters = units.seconds, units.size, units.prefixed, units.percent, units.times
    functions = rate, style, setting, label, teams.doubts, needs, energy.loops, units.sourced
    environment.globals.update(to_error=to_error)
    environment.filters.update({function.__name__: function for function in filters})
    environment.globals.update({function.__name__: function for function in functions})
    environment.globals.update(MISSING=units.MISSING, PHASES=PHASES, METRICS=METRICS)
    environment.globals.update(MOST_PROFILES=MOST_PROFILES, MOST_ENTRIES=MOST_ENTRIES)
    return environment.get_template("page.html")


def _roofs(cells: list[Record], ceilings: Ceilings) -> list[Roof]:
    timed = group_by((cell for cell in cells if cell["status"] == "ok"), machine)
    roofs = []
    for key, limits in ceilings.best.items():
        own = [(cell, ceilings.standing(cell)) for cell in timed.get(key, [])]
        roofs.append(Roof(*key, limits, own, roofline(limits, own)))
    return roofs


def _machines(records: list[Record]) -> list[Machine]:
    """For each device, every value that its records' provenance takes."""
    measured = (record for record in records if record["status"] == "ok")
    machines = []
    for key, group in group_by(measured, machine).items():
        facts: dict[str, set[str]] = {}
        for record in group:
            provenance = record.get("provenance", {})
            stated = {
                "date": record.get("measured_at", "")[:10],
                **{k: v for k, v in provenance.items() if isinstance(v, str)},
                **{k: v for k, v in provenance.get("hardware", {}).items() if k != "name"},
                **provenance.get("versions", {}),
                "flags": " ".join(provenance.get("flags", [])),
            }
            for name, value in stated.items():
                if value:
                    facts.setdefault(name, set()).add(str(value))
        machines.append(Machine(*key, {k: "; ".join(sorted(v)) for k, v in facts.items()}))
    return machines
