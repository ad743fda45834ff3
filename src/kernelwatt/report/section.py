"""What the report shows of one setting's ok cells."""

from typing import NamedTuple

from kernelwatt.analysis import teams
from kernelwatt.analysis.ceilings import Ceilings
from kernelwatt.analysis.convergence import Convergence, convergence
from kernelwatt.analysis.groups import Companions, Setting, setting
from kernelwatt.analysis.ladder import Rung, ladders
from kernelwatt.analysis.ranking import Ranking, rankings
from kernelwatt.analysis.speed_ups import SpeedUp, speed_ups
from kernelwatt.analysis.sweeps import Sweep, sweeps
from kernelwatt.analysis.versus import Match, matches
from kernelwatt.records.schema import Record
from kernelwatt.report import names
from kernelwatt.report.canvas import Drawing
from kernelwatt.report.convergence_figure import error_against_n
from kernelwatt.report.figures import time_against_n
from kernelwatt.report.mpi_figures import mpi_against_gpu, strong_scaling
from kernelwatt.report.phases_figure import phases_against_n
from kernelwatt.report.relaxation_figure import relaxation
from kernelwatt.report.sweep_figure import throughput_against_n


class Section(NamedTuple):
    setting: Setting
    name: str
    source_changed: bool
    is_drawn: bool
    rankings: list[Ranking]
    figure: Drawing | None
    sweeps: list[tuple[Sweep, Drawing | None]]
    notes: dict[str, str]
    pictured: Record | None
    unsynchronised: list[Record]
    """The largest cell of each contender that has such times."""
    phases_figure: Drawing | None
    matches: list[tuple[Match, Drawing | None]]
    scalings: list[list[teams.Step]]
    scaling_figure: Drawing | None
    convergence: Convergence | None
    convergence_figure: Drawing | None
    speed_ups: list[SpeedUp]
    ladders: list[list[Rung]]
    relaxation_figure: Drawing | None


def section(cells: list[Record], ceilings: Ceilings, ncu: Companions, is_drawn: bool) -> Section:
    naive = list(teams.series([c for c in cells if "unsynchronised_s" in c["timing"]]).values())
    scalings = teams.strong_scalings(cells)
    converging = convergence(cells)
    relaxing = [own[-1] for own in teams.series([c for c in cells if "curves" in c]).values()]
    return Section(
        setting(cells[0]),
        names.of_setting(setting(cells[0])),
        any(cell.get("source_changed") for cell in cells),
        is_drawn,
        rankings(cells, ceilings),
        time_against_n(cells) if is_drawn and len({cell["n"] for cell in cells}) > 1 else None,
        [(sweep, throughput_against_n(sweep) if is_drawn else None) for sweep in sweeps(cells)],
        {cell["backend"]: cell["note"] for cell in cells if cell["note"]},
        max((cell for cell in cells if "picture" in cell), key=lambda c: c["n"], default=None),
        [series[-1] for series in naive],
        phases_against_n(naive) if is_drawn else None,
        [(match, mpi_against_gpu(match) if is_drawn else None) for match in matches(cells)],
        scalings,
        strong_scaling(scalings) if is_drawn else None,
        converging,
        error_against_n(converging) if converging and is_drawn else None,
        speed_ups(cells),
        list(ladders(cells, ncu)),
        relaxation(relaxing) if is_drawn else None,
    )
