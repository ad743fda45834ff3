"""Gather what the report shows of one setting: its rankings, sweeps, plots and notes."""

from typing import NamedTuple

from kernelwatt.analysis import mpi
from kernelwatt.analysis.ceilings import Ceilings
from kernelwatt.analysis.groups import RecordsByCell, Setting, setting
from kernelwatt.analysis.measurements import Measurements
from kernelwatt.analysis.mpi_vs_gpu import MpiComparison, mpi_comparisons
from kernelwatt.analysis.ranking import Ranking, TotalPlace, by_total_time, rankings
from kernelwatt.analysis.scaling import Scaling, over_ranks, over_threads
from kernelwatt.analysis.speed_ups import SpeedUps, speed_ups
from kernelwatt.analysis.sweeps import Sweep, sweeps
from kernelwatt.analysis.tuning import Tuning
from kernelwatt.analysis.unranked import is_ranked
from kernelwatt.records.schema import Record
from kernelwatt.report import names
from kernelwatt.report.plots.canvas import Plot
from kernelwatt.report.plots.mpi import mpi_against_gpu
from kernelwatt.report.plots.phases import phases_against_n
from kernelwatt.report.plots.scaling import strong_scaling
from kernelwatt.report.plots.throughput import throughput_against_n
from kernelwatt.report.plots.times import time_against_n
from kernelwatt.report.plots.tuning import energy_against_time, time_against_tunables
from kernelwatt.report.sections.workload_parts import Context, WorkloadPart, section_part

MAX_TUNINGS, MAX_TUNING_PLOTS = 50, 8


class Section(NamedTuple):
    """The content of templates/section.html."""

    setting: Setting
    name: str
    """The section's anchor, which also starts the names of its files."""
    source_changed: bool
    has_plots: bool
    """False if the page has room only for the section's tables."""
    rankings: list[Ranking]
    by_total_time: dict[int, list[TotalPlace]]
    """By n, the order by total time of each ranking in which a backend prepares something."""
    unranked: list[Record]
    """The cells whose time is in doubt. No ranking, plot or comparison includes them."""
    time_plot: Plot | None
    sweeps: list[tuple[Sweep, Plot | None]]
    notes: dict[str, str]
    """Each backend's description of itself."""
    prepares: dict[str, str]
    """What each backend declares that it prepares outside its run."""
    unsynchronised: list[Record]
    """The largest cell of each series that was also timed without synchronisation."""
    phases_plot: Plot | None
    mpi_comparisons: list[tuple[MpiComparison, Plot | None]]
    scalings: list[Scaling]
    """The strong scalings over MPI ranks."""
    scaling_plot: Plot | None
    thread_scalings: list[Scaling]
    thread_scaling_plot: Plot | None
    tunings: list[tuple[Tuning, Plot | None, Plot | None]]
    """Each comparison of a backend's variants, with its plots of time and of energy."""
    omitted_tunings: int
    """How many comparisons there are beyond `MAX_TUNINGS`."""
    speed_ups: SpeedUps | None
    workload_part: WorkloadPart | None


def section(
    timed: list[Record],
    measurements: Measurements,
    ceilings: Ceilings,
    ncu: RecordsByCell,
    has_plots: bool,
    tunings: list[Tuning],
) -> Section:
    """Build the section for one setting's ok cells, which may all be unranked."""
    cells = list(filter(is_ranked, timed))
    by_kernel_time = rankings(timed, ceilings)
    unsynchronised = mpi.series([c for c in cells if "unsynchronised_s" in c["timing"]]).values()
    by_ranks, by_threads = over_ranks(cells, measurements), over_threads(cells, measurements)
    has_several_sizes = len({cell["n"] for cell in cells}) > 1
    return Section(
        setting=setting(timed[0]),
        name=names.of_setting(setting(timed[0])),
        source_changed=any(cell.get("source_changed") for cell in timed),
        has_plots=has_plots,
        rankings=by_kernel_time,
        by_total_time={
            one.n: by_total_time(one, measurements) for one in by_kernel_time if one.has_preparation
        },
        unranked=[cell for cell in timed if not is_ranked(cell)],
        time_plot=time_against_n(cells) if has_plots and has_several_sizes else None,
        sweeps=[(one, throughput_against_n(one) if has_plots else None) for one in sweeps(cells)],
        notes={cell["backend"]: cell["note"] for cell in timed if cell["note"]},
        prepares={cell["backend"]: cell["prepares"] for cell in timed if cell.get("prepares")},
        unsynchronised=[series[-1] for series in unsynchronised],
        phases_plot=phases_against_n(list(unsynchronised)) if has_plots else None,
        mpi_comparisons=[
            (one, mpi_against_gpu(one) if has_plots else None) for one in mpi_comparisons(cells)
        ],
        scalings=by_ranks,
        scaling_plot=strong_scaling(by_ranks) if has_plots else None,
        thread_scalings=by_threads,
        thread_scaling_plot=strong_scaling(by_threads) if has_plots else None,
        tunings=_with_plots(tunings, has_plots),
        omitted_tunings=max(len(tunings) - MAX_TUNINGS, 0),
        speed_ups=speed_ups(timed),
        workload_part=section_part(cells, Context(ncu, has_plots)) if cells else None,
    )


def _with_plots(
    tunings: list[Tuning], has_plots: bool
) -> list[tuple[Tuning, Plot | None, Plot | None]]:
    """Return the comparisons of the largest sizes first. Only the first few get plots."""
    ordered = sorted(tunings, key=lambda own: -own.winner.cell["n"])[:MAX_TUNINGS]
    return [
        (own, time_against_tunables(own), energy_against_time(own))
        if has_plots and index < MAX_TUNING_PLOTS
        else (own, None, None)
        for index, own in enumerate(ordered)
    ]
