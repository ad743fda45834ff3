"""Expand a study to its cells on this machine's devices."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

from kernelwatt.catalog.entries import BackendEntry, WorkloadEntry, ceilings
from kernelwatt.catalog.environment import environment
from kernelwatt.runtimes import devices
from kernelwatt.runtimes.devices import Device
from kernelwatt.study.experiment import BUDGET_S, TIMEOUT_S, Experiment
from kernelwatt.study.spellings import MOST_CELLS
from kernelwatt.study.study import Study, too_many_cells
from kernelwatt.workloads.problem import Problem

CEILING_BYTES = 4 * 10**9


@dataclass(frozen=True)
class Cell:
    workload: WorkloadEntry
    backend: BackendEntry
    problem: Problem
    device: Device
    protocol: str = "adaptive"
    budget_s: float = BUDGET_S
    timeout_s: float | None = TIMEOUT_S
    max_n: int | None = None
    kind: str = "cell"

    @property
    def obstacle(self) -> str:
        """Why it is skipped, where that is known without starting it."""
        if obstacle := environment(self.backend, self.device).obstacle:
            return obstacle
        if self.max_n is not None and self.problem.n > self.max_n:
            return f"n is above this backend's max_n of {self.max_n}"
        needed, present = self.problem.output_bytes / 1e9, self.device.memory_bytes / 1e9
        if needed > present:
            return f"too large for memory: needs {needed:.3g} GB, the device has {present:.3g} GB"
        return ""


def expand(study: Study) -> list[Cell]:
    """Every cell once, and the ceilings that they are compared with."""
    chosen = list(dict.fromkeys(d for wanted in study.devices for d in devices.select(wanted)))
    placed = [(e, list(_placements(e, chosen))) for e in study.experiments]
    count = 0
    for experiment, placements in placed:
        count += experiment.cells_a_backend * len(placements)
        if count > MOST_CELLS:
            raise too_many_cells(experiment.place)

    unique: dict[object, Cell] = {}
    for experiment, placements in placed:
        for cell in _cells(experiment, placements):
            key = cell.backend, cell.problem, cell.device, cell.protocol
            unique[key] = max(unique[key], cell, key=_thoroughness) if key in unique else cell
    cells = list(unique.values())
    writers = [c for c in cells if c.problem.output_bytes and c.device.kind == "gpu"]
    cards = dict.fromkeys(cell.device for cell in writers if not cell.obstacle)
    return [ceiling for card in cards for ceiling in _write_ceiling(card)] + cells


def _placements(
    experiment: Experiment, chosen: list[Device]
) -> Iterator[tuple[BackendEntry, Device]]:
    for backend in experiment.backends:
        kind = devices.KIND_OF_RUNTIME[backend.runtime]
        suited = [device for device in chosen if device.kind == kind]
        if not suited and experiment.backends_named:
            suited = [Device(kind, kind, absent=f"the study's devices hold no {kind.upper()}")]
        yield from ((backend, device) for device in suited)


def _cells(e: Experiment, placements: list[tuple[BackendEntry, Device]]) -> Iterator[Cell]:
    for precision, values, n in product(e.precisions, product(*e.params.values()), e.sizes):
        problem = e.workload.problem(n, precision, **dict(zip(e.params, values, strict=True)))
        for protocol, (backend, device) in product(e.protocols, placements):
            limits = e.budget_s, e.timeout_s, e.max_n.get(backend.name)
            yield Cell(e.workload, backend, problem, device, protocol, *limits)


def _thoroughness(cell: Cell) -> tuple[bool, float, float | None]:
    """Of two experiments that list one cell, the one that asks for more prevails."""
    return not cell.obstacle, cell.budget_s, cell.timeout_s


def _write_ceiling(card: Device) -> list[Cell]:
    write = ceilings()["write"]
    problem = write.problem(min(CEILING_BYTES, card.memory_bytes // 4) // 16 * 4, "u32")
    return [Cell(write, b, problem, card, kind="ceiling") for b in write.backends.values()]
