"""Expand a study into its cells."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from itertools import product

from kernelwatt.api.errors import BadInput
from kernelwatt.catalog.entries import BackendEntry
from kernelwatt.catalog.tunables import Space
from kernelwatt.config.experiment import Experiment
from kernelwatt.config.parameters import make_problem
from kernelwatt.config.parsers import MAX_CELLS
from kernelwatt.config.study import Study, too_many_cells
from kernelwatt.measure.power.settings import WINDOW_S
from kernelwatt.planning.ceilings import ceilings_for
from kernelwatt.planning.cell import Cell, PlannedSearch
from kernelwatt.records.key import tunables_axis
from kernelwatt.records.kinds import CELL, ENERGY, PROFILE, SEARCH
from kernelwatt.runtimes import devices
from kernelwatt.runtimes.device import Device
from kernelwatt.runtimes.platform import Platform

Select = Callable[[str, Collection[Platform]], list[Device]]


def expand(study: Study, select: Select = devices.select) -> list[Cell]:
    """Return all that a study measures: ceilings, then cells, energy and profiles, then repeats.

    `select` turns an item of the study's `devices`, such as "gpu", into devices. By default they
    are this machine's.
    """
    chosen = chosen_devices(study, select)
    paired = [(e, list(_backends_on_devices(e, chosen))) for e in study.experiments]
    count = 0
    for experiment, pairs in paired:
        variants = sum(len(experiment.axes(backend, device.kind, 1)) for backend, device in pairs)
        count += experiment.cells_per_backend * variants
        if count * study.repeats > MAX_CELLS:
            raise too_many_cells(experiment.place)
    unique: dict[object, Cell] = {}
    for experiment, pairs in paired:
        for cell in _cells(experiment, pairs, study.repeats):
            key = _key(cell)
            unique[key] = _merged(unique[key], cell) if key in unique else cell
    cells = list(unique.values())
    ceilings = list(ceilings_for(cells, study.claims)) if study.ceilings else []
    return ceilings + cells + _repeats(cells, study.repeats)


def chosen_devices(study: Study, select: Select) -> list[Device]:
    """Return the devices that the study's `devices` select."""
    platforms = {backend.platform for e in study.experiments for backend in e.backends}
    return list(dict.fromkeys(d for wanted in study.devices for d in select(wanted, platforms)))


def _key(cell: Cell) -> object:
    """Return what is equal for two cells that would be stored as one record, budgets aside."""
    search = cell.search and repr((cell.search.space, cell.search.max_variants))
    which = cell.backend, cell.problem, cell.device, cell.axes
    return *which, cell.protocol, cell.interval_s, search


def _repeats(cells: list[Cell], count: int) -> list[Cell]:
    timed = [cell for cell in cells if cell.kind == CELL and not cell.skip_reason]
    return [replace(cell, repeat=repeat) for repeat in range(2, count + 1) for cell in timed]


def _backends_on_devices(
    experiment: Experiment, chosen: list[Device]
) -> Iterator[tuple[BackendEntry, Device]]:
    """Pair each backend with the devices that suit it.

    If none suits a backend that the study names, it gets an absent device. Its cells are then
    reported as skipped instead of being left out.
    """
    for backend in experiment.backends:
        suited = [device for device in chosen if device.kind in backend.device_kinds]
        if not suited and experiment.named_backends:
            kind = backend.device_kinds[0]
            suited = [Device(kind, kind, absent=f"the study's devices hold no {kind.upper()}")]
        yield from ((backend, device) for device in suited)


def _cells(e: Experiment, pairs: list[tuple[BackendEntry, Device]], repeats: int) -> Iterator[Cell]:
    for precision, given, n in product(e.precisions, e.param_combinations(), e.sizes):
        try:
            problem = make_problem(e.workload.problem, n, precision, given)
        except BadInput as error:
            raise BadInput(f"{e.place}: {error}") from None
        if not int(problem.work) > 0:
            advice = "use `solve` for that"
            raise BadInput(f"{e.place}: with no steps there is nothing to time: {advice}")
        for protocol, (backend, device) in product(e.protocols, pairs):
            if (space := e.searched_space(backend)) and protocol != e.protocols[0]:
                continue  # one search serves all protocols
            max_n = e.max_n.get(backend.name, e.max_n.get(device.kind))
            limits = e.budget_s, e.timeout_s, max_n
            variants = e.axes(backend, device.kind, problem.n)
            fewest = min(variants, key=lambda axes: (axes.ranks, axes.threads or 0))
            which = e.workload, backend, problem, device, protocol
            for axes in variants:
                nodes = device.pool.nodes_for(axes.ranks, axes.threads or 1) if device.pool else 1
                cell = Cell(*which, *limits, axes=axes, nodes=nodes, reference_axes=fewest)
                if space:
                    yield from _search(cell, space, e, n, repeats)
                else:
                    yield cell
                    yield from _energy_and_profiles(cell, e, n)


def _search(cell: Cell, space: Space, e: Experiment, listed_n: int, repeats: int) -> Iterator[Cell]:
    """Yield the search among a cell's variants, and whatever cannot be measured for any of them."""
    default = cell.backend.space.default
    if space.skip_reason(default, cell.variables):  # then any allowed variant stands for the rest
        allowed = next(space.variants(cell.variables), default)
        cell = replace(cell, axes=cell.axes._replace(tunables=tunables_axis(allowed, default)))
    timed = [replace(cell, protocol=protocol) for protocol in e.protocols]
    wanted = [*timed, *_repeats(timed, repeats), *_energy_and_profiles(cell, e, listed_n)]
    planned = PlannedSearch(space, e.max_variants, [own for own in wanted if not own.skip_reason])
    search = replace(cell, kind=SEARCH, protocol=e.tune, search=planned)
    if not cell.skip_reason:
        yield search
    yield from (
        own for own in wanted if own.repeat == 1 and (own.skip_reason or search.skip_reason)
    )


def _energy_and_profiles(cell: Cell, e: Experiment, listed_n: int) -> Iterator[Cell]:
    """Yield the energy and profile measurements that the experiment asks for at a cell's size.

    `listed_n` is the size in the study. An input file may have given the problem another n.
    """
    if listed_n in e.energy or e.tune == "energy":
        yield replace(cell, kind=ENERGY, protocol="sustained", budget_s=WINDOW_S)
        if e.polling and listed_n in e.energy:
            interval_s, duration_s = e.polling.interval_s, e.polling.duration_s
            polled = replace(cell, kind=ENERGY, protocol="polling", interval_s=interval_s)
            yield replace(polled, budget_s=duration_s, timeout_s=e.timeout_s + duration_s)
    for tool, sizes in e.profilers.items():
        if listed_n in sizes:
            yield replace(cell, kind=PROFILE, protocol=tool, budget_s=0)


def _merged(first: Cell, second: Cell) -> Cell:
    """Return the cell to keep if two experiments list it. A search keeps the templates of both."""
    kept = max(first, second, key=_thoroughness)
    if kept.search and first.search and second.search:
        both = sorted([*first.search.templates, *second.search.templates], key=_thoroughness)
        unique = {(_key(cell), cell.repeat): cell for cell in both}.values()
        templates = sorted(unique, key=lambda cell: (-cell.kind.priority, cell.repeat))
        return replace(kept, search=kept.search._replace(templates=templates))
    return kept


def _thoroughness(cell: Cell) -> tuple[bool, float, float | None]:
    """Rank the duplicates of a cell that several experiments list. The highest is kept.

    A cell that is not skipped comes first, then the larger budget, then the longer timeout.
    """
    return not cell.skip_reason, cell.budget_s, cell.timeout_s
