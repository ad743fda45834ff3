"""One item of a study's `experiments`."""

import math
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from kernelwatt.catalog.entries import BackendEntry, WorkloadEntry
from kernelwatt.config import parsers
from kernelwatt.config.loader import Value, canonical
from kernelwatt.config.parameters import read_value
from kernelwatt.measure import sampling
from kernelwatt.measure.profilers import finding
from kernelwatt.names import identifier

KEYS = (
    "workload",
    "backends",
    "precisions",
    "sizes",
    "params",
    "ranks",
    "max_n",
    "protocol",
    "budget_s",
    "timeout_s",
    "energy",
    "energy_polling",
    "profilers",
)
BUDGET_S, TIMEOUT_S = 1.0, 120.0


class Polling(NamedTuple):
    interval_s: float
    duration_s: float


@dataclass(frozen=True)
class Experiment:
    place: str
    workload: WorkloadEntry
    backends: list[BackendEntry]
    backends_named: bool
    precisions: list[str]
    sizes: list[int]
    """Those of `energy` and `profilers` too, whose figures stand beside a time."""
    params: dict[str, list[Any]]
    """The values of the parameters that it sets."""
    ranks: list[int | None]
    """For the MPI backends. None stands for n."""
    max_n: dict[str, int]
    protocols: list[str]
    budget_s: float
    timeout_s: float
    energy: frozenset[int]
    polling: Polling | None
    profilers: dict[str, frozenset[int]]

    @property
    def cells_a_backend(self) -> int:
        axes = [self.precisions, self.sizes, self.protocols, *self.params.values()]
        return math.prod(map(len, axes))  # type: ignore[arg-type]


def read_experiment(item: Value, workloads: dict[str, WorkloadEntry]) -> Experiment:
    keys = item.mapping(KEYS)
    for key, example in (("workload", "slab"), ("sizes", "[1e4, 1e6]")):
        if key not in keys:
            raise item.error(f"'{key}' is missing: add a line such as '{key}: {example}'")
    workload = workload_named(keys["workload"], workloads)
    backends = _named_backends(keys.get("backends"), workload)
    chosen = [workload.backends[name] for name in backends or workload.backends]

    precisions = [workload.problem.precisions[0]]
    if "precisions" in keys:
        read = partial(parsers.precision, known=workload.problem.precisions)
        precisions = [value.parse(read) for value in keys["precisions"].items()]
    protocols = ["adaptive"]
    if "protocol" in keys:
        known = list(sampling.PROTOCOLS)
        protocols = [_choice(value, "protocol", known) for value in keys["protocol"].items()]
    budget_s = keys["budget_s"].parse(parsers.seconds) if "budget_s" in keys else BUDGET_S
    timeout_s = max(TIMEOUT_S, 10 * budget_s)
    if "timeout_s" in keys:
        timeout_s = keys["timeout_s"].parse(parsers.seconds)

    energy = frozenset(_sizes(keys["energy"]) if "energy" in keys else ())
    if "energy_polling" in keys and not energy:
        raise keys["energy_polling"].error("it needs sizes: add a line such as 'energy: [1e9]'")
    tools = keys["profilers"].mapping(finding.NAMES, "profiler") if "profilers" in keys else {}
    profilers = {name: frozenset(_sizes(value)) for name, value in tools.items()}
    return Experiment(
        place=item.place,
        workload=workload,
        backends=chosen,
        backends_named=bool(backends),
        precisions=list(dict.fromkeys(precisions)),
        sizes=sorted(energy.union(_sizes(keys["sizes"]), *profilers.values())),
        params=_params(keys.get("params"), workload),
        ranks=_ranks(keys["ranks"], chosen) if "ranks" in keys else [1],
        max_n=_max_n(keys.get("max_n"), workload),
        protocols=list(dict.fromkeys(protocols)),
        budget_s=budget_s,
        timeout_s=timeout_s,
        energy=energy,
        polling=_polling(keys["energy_polling"]) if "energy_polling" in keys else None,
        profilers=profilers,
    )


def _polling(value: Value) -> Polling:
    keys = value.mapping(Polling._fields)
    if len(keys) < len(Polling._fields):
        raise value.error("give both keys, as in {interval_s: 5, duration_s: 1200}")
    polling = Polling(*(keys[name].parse(parsers.seconds) for name in Polling._fields))
    if not 0.01 <= polling.interval_s <= polling.duration_s / 2:
        raise keys["interval_s"].error("it must be from 0.01 to half of duration_s")
    return polling


def workload_named(value: Value, workloads: dict[str, WorkloadEntry]) -> WorkloadEntry:
    """A plugin's may be written as its folder is."""
    name = identifier(value.text())
    return workloads[name if name in workloads else _choice(value, "workload", list(workloads))]


def _choice(value: Value, what: str, known: list[str]) -> str:
    return value.parse(partial(parsers.choice, what=what, known=known))


def _named_backends(value: Value | None, workload: WorkloadEntry) -> list[str]:
    """Empty for all of them."""
    items = value.items() if value else []
    if [canonical(item.text()) for item in items] == ["all"]:
        return []
    what, known = f"{workload.name} backend", list(workload.backends)
    return list(dict.fromkeys(_choice(item, what, known) for item in items))


def _sizes(value: Value) -> list[int]:
    sizes: list[int] = []
    for item in value.items():
        if item.is_mapping:
            raise item.error("expected a size, or a range such as 1e4..1e8")
        sizes += item.parse(parsers.sizes)
        if len(sizes) > parsers.MOST_CELLS:
            raise value.error(f"more than {parsers.MOST_CELLS:,} cells: list fewer sizes")
    return sorted(set(sizes))


def _params(value: Value | None, workload: WorkloadEntry) -> dict[str, list[Any]]:
    declared, params = workload.problem.parameters(), {}
    for name, given in (value.mapping(declared, "parameter") if value else {}).items():
        read = partial(read_value, declared=declared[name], folder=given.file.parent)
        params[name] = list(dict.fromkeys(item.parse(read) for item in given.items()))
    return params


def _ranks(value: Value, backends: list[BackendEntry]) -> list[int | None]:
    if not any(backend.has_ranks for backend in backends):
        raise value.error("none of these backends uses MPI: add one, or leave 'ranks' out")
    return list(dict.fromkeys(r for item in value.items() for r in item.parse(parsers.ranks)))


def _max_n(value: Value | None, workload: WorkloadEntry) -> dict[str, int]:
    known = [*workload.backends, "cpu", "gpu"]
    limits = value.mapping(known, f"{workload.name} backend") if value else {}
    return {name: limit.parse(parsers.size) for name, limit in limits.items()}
