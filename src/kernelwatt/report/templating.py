"""Set up Jinja: where the templates are, and the filters and functions that they may call."""

from pathlib import Path

import jinja2

from kernelwatt.analysis import energy, mpi, units
from kernelwatt.analysis.ceilings import needs
from kernelwatt.analysis.claims import verdicts
from kernelwatt.analysis.claims.evaluation import tally
from kernelwatt.analysis.groups import DEFAULT_PROTOCOL, label, param_text, rate, setting
from kernelwatt.analysis.program_parts import timed_parts
from kernelwatt.analysis.time_to_error import time_to_error
from kernelwatt.analysis.unranked import is_ranked
from kernelwatt.records.profile import METRICS
from kernelwatt.records.schema import PLUGIN_PREFIX
from kernelwatt.report import claim_text, names
from kernelwatt.report.assets import Assets
from kernelwatt.report.plots.backend_series import between_gpus
from kernelwatt.report.plots.claims import claim_plot
from kernelwatt.report.plots.styles import PHASES, style
from kernelwatt.report.tables.energy import energy_columns
from kernelwatt.shipped import PACKAGE

MAX_PROFILES, MAX_ENTRIES, MAX_WARNINGS = 100, 12, 20
"""How many profiles, rows of a profile's table, and ceiling warnings the page shows."""


def templates(assets: Assets) -> jinja2.Environment:
    """Return the environment for one page, whose plots and tables are collected in `assets`."""
    here = Path(__file__).parent
    environment = jinja2.Environment(
        # A workload's own template is named by its path within the package.
        loader=jinja2.FileSystemLoader([here / "templates", here / "static", PACKAGE]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    filters = [
        *(units.seconds, units.size, units.prefixed, units.percent, units.ratio),
        *(setting, label, assets.plot, assets.table, assets.charge_to_budget),
    ]
    functions = [
        *(rate, style, setting, label, needs, energy.loops, energy_columns, units.with_origin),
        *(is_ranked, tally, time_to_error, timed_parts, claim_plot, between_gpus, assets.has_room),
        param_text,
    ]
    environment.filters.update({function.__name__: function for function in filters})
    environment.globals.update({function.__name__: function for function in functions})
    environment.globals.update(names=names, claim_text=claim_text, verdicts=verdicts, mpi=mpi)
    environment.globals.update(
        DEFAULT_PROTOCOL=DEFAULT_PROTOCOL,
        MAX_ENTRIES=MAX_ENTRIES,
        MAX_PROFILES=MAX_PROFILES,
        MAX_WARNINGS=MAX_WARNINGS,
        METRICS=METRICS,
        MISSING=units.MISSING,
        PHASES=PHASES,
        PLUGIN_PREFIX=PLUGIN_PREFIX,
    )
    return environment
