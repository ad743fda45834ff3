"""The templates beside this file, and what they may call."""

from pathlib import Path

import jinja2

from kernelwatt.analysis import energy, teams, verdicts
from kernelwatt.analysis.ceilings import needs
from kernelwatt.analysis.claims import tally
from kernelwatt.analysis.groups import label, rate, setting
from kernelwatt.analysis.to_error import to_error
from kernelwatt.records.profile import METRICS
from kernelwatt.records.schema import PLUGIN_PREFIX
from kernelwatt.report import claim_text, names, units
from kernelwatt.report.claim_figure import claim_figure
from kernelwatt.report.exhibits import Exhibits
from kernelwatt.report.series_figures import between_cards
from kernelwatt.report.styles import PHASES, style

MOST_PROFILES, MOST_ENTRIES, MOST_WARNINGS = 100, 12, 20


def templates(exhibits: Exhibits) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    filters = [
        *(units.seconds, units.size, units.prefixed, units.percent, units.times),
        *(setting, exhibits.figure, exhibits.table, exhibits.charged),
    ]
    functions = [
        *(rate, style, setting, label, teams.doubts, needs, energy.loops, units.sourced),
        *(tally, to_error, claim_figure, between_cards, exhibits.has_room),
    ]
    environment.filters.update({function.__name__: function for function in filters})
    environment.globals.update({function.__name__: function for function in functions})
    environment.globals.update(names=names, claim_text=claim_text, verdicts=verdicts)
    environment.globals.update(MISSING=units.MISSING, PHASES=PHASES, METRICS=METRICS)
    environment.globals.update(MOST_PROFILES=MOST_PROFILES, MOST_ENTRIES=MOST_ENTRIES)
    environment.globals.update(MOST_WARNINGS=MOST_WARNINGS, OF_PLUGIN=PLUGIN_PREFIX)
    return environment
