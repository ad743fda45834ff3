"""Comparisons across a workload's settings: of its precisions, and of its parameters' values."""

from collections.abc import Iterator

from kernelwatt.analysis import mpi, units
from kernelwatt.analysis.groups import Setting, param_text, rate, series_key, setting
from kernelwatt.analysis.measurements import quotient
from kernelwatt.analysis.ranking import Ranking, rank_cells
from kernelwatt.records.key import group_by
from kernelwatt.records.schema import Record
from kernelwatt.report import formats, names
from kernelwatt.report.content import Block
from kernelwatt.report.plots.plot import MAX_ROWS, N_AXIS, Axis, Panel, Plot, Point, level
from kernelwatt.report.results import Results, cell_table, device_text, entry, point, problem_text
from kernelwatt.report.tables.table import CONFIDENCE, Column, Entry

MIN_PLOTTED_SETS = 3


def varied_params(cells: list[Record]) -> dict[str, str]:
    """Shorten each of the cells' `Setting.params` to the parameters in which the cells differ."""
    distinct = {setting(cell).params: cell["params"] for cell in cells}
    keys = sorted({key for params in distinct.values() for key in params})
    varied = [k for k in keys if len({param_text(own.get(k)) for own in distinct.values()}) > 1]
    return {
        text: ", ".join(f"{k} = {param_text(own[k])}" for k in varied if own.get(k) is not None)
        or ", ".join(f"{key} not set" for key in varied)
        for text, own in distinct.items()
    }


def varied_params_by_workload(cells: list[Record]) -> dict[str, dict[str, str]]:
    """Return `varied_params` of each workload's cells."""
    by_workload = group_by(cells, lambda cell: cell["workload"])
    return {workload: varied_params(own) for workload, own in by_workload.items()}


def parameter_blocks(cells: list[Record], results: Results) -> Iterator[Block]:
    """Compare the parameter sets of one workload's ranked cells, on each device.

    They are compared at the size that the most of them share.
    """
    groups = group_by(cells, lambda cell: (setting(cell)._replace(params=""), cell["device"]))
    for (shared, device), own in groups.items():
        by_size = group_by(own, lambda cell: cell["n"]).values()
        fullest = max(by_size, key=lambda same: (len(set(map(setting, same))), same[0]["n"]))
        if len(set(map(setting, fullest))) > 1:
            yield _parameters(shared, device, fullest, results)


def precision_blocks(cells: list[Record], results: Results) -> Iterator[Block]:
    """Plot f64 against f32 for each of one workload's problems that has both at several sizes."""
    groups = group_by(cells, lambda cell: (setting(cell)._replace(precision=""), cell["device"]))
    short = varied_params(cells)
    for (shared, device), own in groups.items():
        if plot := _precisions(shared, device, own, results):
            title = f"f64 against f32 on {device_text(shared.origin, device)}"
            title = ", ".join(filter(None, [title, short[shared.params]]))
            yield Block(title, [plot], is_folded=True, is_included=bool(shared.origin))


def _parameters(shared: Setting, device: str, cells: list[Record], results: Results) -> Block:
    short, n = varied_params(cells), cells[0]["n"]
    by_params = group_by(cells, lambda cell: short[setting(cell).params])
    rankings = {
        k: rank_cells(own, "kernel_s", results.measurements) for k, own in by_params.items()
    }

    def parameters(ranking: Ranking) -> Entry:
        cell = ranking.best.cell
        return Entry(short[setting(cell).params], link=results.device_anchor(cell))

    def winners(ranking: Ranking) -> Entry:
        marks = ("tied",) if ranking.winners[1:] else ()
        return results.backends(own.cell for own in ranking.winners)._replace(marks=marks)

    columns = [
        Column("Parameters", parameters, is_main=True),
        Column("Fastest kernel", winners),
        Column("Kernel", lambda own: entry(own.best), formats.SECONDS, CONFIDENCE, is_main=True),
        Column(names.of_rate(cells[0]["unit"]), lambda r: rate(r.best.cell), formats.RATE),
        Column("Backends", lambda ranking: len(ranking.places), formats.COUNT),
    ]
    name = f"{names.of_setting(shared)}-{names.joined('parameters', device)}"
    title, subject = (
        f"Each parameter set at n = {units.size(n)}",
        f"{problem_text(shared)}, on {device}",
    )
    table = cell_table(name, title, rankings.values(), columns, lambda ranking: ranking.best.cell)
    sets = list(rankings)[:MAX_ROWS]

    def at(cell: Record) -> Point | None:
        key = short[setting(cell).params]
        return point(results.measurements.kernel(cell), sets.index(key)) if key in sets else None

    lines = [
        line._replace(dashes="none") for line in results.lines(group_by(cells, series_key), at)
    ]
    axes = Axis("Parameters", categories=sets), Axis("Kernel time", formats.SECONDS)
    panel = Panel(f"Kernel time at n = {units.size(n)}", *axes, lines, is_sideways=True)
    note = "Other parameters may mean other work, so these times are not ranked against each other."
    plot = Plot(name, title, [panel] * (len(sets) >= MIN_PLOTTED_SETS), subject=subject)
    heading = f"Parameters compared on {device_text(shared.origin, device)}, {shared.precision}"
    heading = ", ".join(filter(None, [heading, names.of_protocol(shared.protocol)]))
    items = table._replace(notes=[note], subject=subject), plot
    return Block(heading, items, is_folded=bool(shared.origin), is_included=bool(shared.origin))


def _precisions(shared: Setting, device: str, cells: list[Record], results: Results) -> Plot | None:
    by_precision = group_by(cells, lambda cell: cell["precision"])
    single, double = (mpi.series(by_precision.get(name, [])) for name in ("f32", "f64"))
    in_f32 = {(series_key(cell), cell["n"]): cell for cell in by_precision.get("f32", [])}
    kernel = results.measurements.kernel

    def ratio(cell: Record) -> Point | None:
        other = in_f32.get((series_key(cell), cell["n"]))
        return point(quotient(kernel(cell), kernel(other))) if other else None

    both = [key for key in single if key in double]
    ratios = results.lines({key: double[key] for key in both}, ratio)
    if not any(line.points[1:] for line in ratios):
        return None
    times = results.lines({key: single[key] for key in both}, lambda cell: point(kernel(cell)))
    times += [
        line._replace(name=f"{line.name}, f64", dashes=":")
        for line in results.lines({key: double[key] for key in both}, lambda c: point(kernel(c)))
    ]
    guide = level(1, [own.x for line in ratios for own in line.points])
    panels = [
        Panel(
            "Kernel time in f32, and in f64 (dotted)", N_AXIS, Axis("Time", formats.SECONDS), times
        ),
        Panel(
            "Time in f64 over time in f32", N_AXIS, Axis("Ratio", formats.RATIO), [guide, *ratios]
        ),
    ]
    return Plot(
        f"{names.of_setting(shared)}-{names.joined('precisions', device)}",
        "Kernel time in single and double precision against n",
        panels,
        "Medians, for the backends that ran in both precisions.",
        f"{problem_text(shared)}, on {device}",
    )
