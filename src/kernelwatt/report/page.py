"""Turn records into one HTML file that needs no network and no script."""

from collections import Counter
from pathlib import Path
from typing import NamedTuple

import jinja2

from kernelwatt.analysis.ceilings import WriteCeilings
from kernelwatt.analysis.groups import Setting, group_by, setting
from kernelwatt.analysis.ranking import Ranking, rankings
from kernelwatt.analysis.table import rate
from kernelwatt.records.format import Record
from kernelwatt.report import units
from kernelwatt.report.figures import time_against_n
from kernelwatt.report.styles import style

MOST_FIGURES = 40
PHASES = {
    "allocate": "#332288",
    "seed": "#DDCC77",
    "upload": "#88CCEE",
    "run": "#44AA99",
    "download": "#CC6677",
}


class Section(NamedTuple):
    setting: Setting
    rankings: list[Ranking]
    figure: str | None
    notes: dict[str, str]


class Machine(NamedTuple):
    origin: str
    device: str
    facts: dict[str, str]


def page(title: str, records: list[Record]) -> str:
    cells = [record for record in records if record["kind"] == "cell"]
    ceilings = WriteCeilings(records)
    settings = group_by((record for record in cells if record["status"] == "ok"), setting)
    sections = [
        Section(
            key,
            rankings(group, ceilings),
            time_against_n(group) if index < MOST_FIGURES else None,
            {record["backend"]: record["note"] for record in group if record["note"]},
        )
        for index, (key, group) in enumerate(settings.items())
    ]
    not_ok = group_by(
        (record for record in records if record["status"] != "ok"),
        lambda r: (r["status"], setting(r), r["backend"], r["device"], r["reason"]),
    )
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(seconds=units.seconds, size=units.size, prefixed=units.prefixed)
    environment.globals.update(rate=rate, style=style, MISSING=units.MISSING, PHASES=PHASES)
    return environment.get_template("page.html").render(
        title=title,
        statuses=Counter(record["status"] for record in cells if "origin" not in record),
        included=Counter(record["origin"] for record in cells if "origin" in record),
        sections=sections,
        ceilings=ceilings.best,
        not_ok=sorted(not_ok.items(), key=lambda item: item[0][0] == "skipped"),
        machines=_machines(records),
    )


def _machines(records: list[Record]) -> list[Machine]:
    """For each device, every value that its records' provenance takes."""
    measured = (record for record in records if record["status"] == "ok")
    machines = []
    for key, group in group_by(measured, lambda r: (r.get("origin", ""), r["device"])).items():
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
