"""Expand a study to its cells."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import product

from kernelwatt.api.errors import BadInput
from kernelwatt.catalog.entries import BackendEntry
from kernelwatt.config.experiment import Experiment
from kernelwatt.config.parameters import make_problem
from kernelwatt.config.parsers import MOST_CELLS
from kernelwatt.config.study import Study, too_many_cells
from kernelwatt.measure.power.settings import WINDOW_S
from kernelwatt.planning.ceilings import ceilings_of
from kernelwatt.planning.cell import Cell
from kernelwatt.runtimes import devices
from kernelwatt.runtimes.devices import Device


def expand(
    study: Study, select: Callable[[str, bool], list[Device]] = devices.select
) -> list[Cell]:
    """Every cell with its energy, profiles and repeats, and the ceilings of their devices."""
    with_opencl = any(b.platform == "opencl" for e in study.experiments for b in e.backends)
    selected = (d for wanted in study.devices for d in select(wanted, with_opencl))
    chosen = list(dict.fromkeys(selected))
    placed = [(e, list(_placements(e, chosen))) for e in study.experiments]
    count = 0
    for experiment, placements in placed:
        count += experiment.cells_a_backend * sum(len(_ranks(experiment, b)) for b, _ in placements)
        if count * study.repeats > MOST_CELLS:
            raise too_many_cells(experiment.place)

    unique: dict[object, Cell] = {}
    for experiment, placements in placed:
        for cell in _cells(experiment, placements):
            how = cell.ranks, cell.protocol, cell.interval_s
            key = cell.backend, cell.problem, cell.device, how
            unique[key] = max(unique[key], cell, key=_thoroughness) if key in unique else cell
    cells = list(unique.values())
    used = dict.fromkeys(cell.device for cell in cells if not cell.skip_reason)
    timed = [cell for cell in cells if cell.kind == "cell" and not cell.skip_reason]
    again = [replace(cell, repeat=r) for r in range(2, study.repeats + 1) for cell in timed]
    return [ceiling for device in used for ceiling in ceilings_of(device)] + cells + again


def _placements(
    experiment: Experiment, chosen: list[Device]
) -> Iterator[tuple[BackendEntry, Device]]:
    for backend in experiment.backends:
        suited = [device for device in chosen if device.kind in backend.device_kinds]
        if not suited and experiment.backends_named:
            kind = backend.device_kinds[0]
            suited = [Device(kind, kind, absent=f"the study's devices hold no {kind.upper()}")]
        yield from ((backend, device) for device in suited)


def _cells(e: Experiment, placements: list[tuple[BackendEntry, Device]]) -> Iterator[Cell]:
    for precision, values, n in product(e.precisions, product(*e.params.values()), e.sizes):
        given = dict(zip(e.params, values, strict=True))
        try:
            problem = make_problem(e.workload.problem, n, precision, given)
        except BadInput as error:
            raise BadInput(f"{e.place}: {error}") from None
        if not int(problem.work) > 0:
            raise BadInput(
                f"{e.place}: with no steps there is nothing to time: use `solve` for that"
            )
        for protocol, (backend, device) in product(e.protocols, placements):
            max_n = e.max_n.get(backend.name, e.max_n.get(device.kind))
            limits = e.budget_s, e.timeout_s, max_n
            cell = Cell(e.workload, backend, problem, device, protocol, *limits)
            for ranks in _ranks(e, backend):
                count = ranks or problem.n
                nodes = device.pool.nodes_for(count) if device.pool else 1
                yield (ranked := replace(cell, ranks=count, nodes=nodes))
                yield from _beside(ranked, e, n)


def _ranks(e: Experiment, backend: BackendEntry) -> list[int | None]:
    return e.ranks if backend.has_ranks else [1]


def _beside(cell: Cell, e: Experiment, listed_n: int) -> Iterator[Cell]:
    """A file may have given the problem another n than the study lists."""
    if listed_n in e.energy:
        yield replace(cell, kind="energy", protocol="sustained", budget_s=WINDOW_S)
        if e.polling:
            interval_s, duration_s = e.polling
            polled = replace(cell, kind="energy", protocol="polling", interval_s=interval_s)
            yield replace(polled, budget_s=duration_s, timeout_s=e.timeout_s + duration_s)
    for tool, sizes in e.profilers.items():
        if listed_n in sizes:
            yield replace(cell, kind="profile", protocol=tool, budget_s=0)


def _thoroughness(cell: Cell) -> tuple[bool, float, float | None]:
    """Of two experiments that list one cell, the one that asks for more prevails."""
    return not cell.skip_reason, cell.budget_s, cell.timeout_s
