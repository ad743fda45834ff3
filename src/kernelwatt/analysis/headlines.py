"""Compute the summary table at the top of the report, which other modules call its first table.

It has a row for each workload and device, with the fastest backend and the one that uses least
energy.
"""

from collections.abc import Container, Iterable
from itertools import pairwise
from typing import NamedTuple

from kernelwatt.analysis.ceilings import Ceilings, LimitShare
from kernelwatt.analysis.energy import is_of_program
from kernelwatt.analysis.groups import DEFAULT_PROTOCOL, param_text, setting
from kernelwatt.analysis.measurements import (
    GPU_ENERGIES,
    HOST_ENERGIES,
    MeasuredValue,
    Measurements,
)
from kernelwatt.analysis.unranked import is_ranked
from kernelwatt.records.key import group_by
from kernelwatt.records.schema import Record

RankedValues = list[MeasuredValue]
"""Each backend's best measurement for one setting, size and device, with the winner first."""


class WinningRange(NamedTuple):
    """A range of sizes over which one backend wins."""

    backend: str
    first_n: int
    last_n: int
    is_cut_short: bool = False
    """Whether the range ends because its backend was not measured at the next size."""


class Standings(NamedTuple):
    """The ranking of one quantity at one size, and who wins at the other sizes."""

    ranking: RankedValues
    ranges: list[WinningRange]
    """Which backend wins in each range of the sizes at which this winner had a rival.

    The list is empty unless there are at least two such sizes.
    """

    @property
    def best(self) -> MeasuredValue:
        return self.ranking[0]

    @property
    def tied(self) -> RankedValues:
        """The other backends that do not differ significantly from the best."""
        return _tied(self.ranking)

    @property
    def runner_up(self) -> MeasuredValue | None:
        """The best backend that is not tied with the winner."""
        return next((other for other in self.ranking[1:] if other not in self.tied), None)


class Headline(NamedTuple):
    """One row of the table: the winners by kernel time, total time and energy."""

    kernel: Standings
    limit_share: LimitShare
    total: Standings
    energy: Standings | None
    """The GPU's energy or, in a CPU's row, the host's. The two are never ranked together."""
    total_energy: Standings | None
    variant: str
    """The parameters that distinguish this row's problem from the workload's other problems."""
    has_unranked: bool
    """Whether some cells of this workload and device took no part, because they are unranked."""
    has_unranked_energy: bool
    """Whether the energy of any of those cells was measured."""


def headlines(measurements: Measurements, ceilings: Ceilings) -> list[Headline]:
    """Return a row for each workload and device: the study's own first, and GPUs before CPUs.

    Included bundles share one row for each device. There is no row if every cell is unranked.
    """

    def line(cell: Record) -> tuple[bool, bool, str, str]:
        return "origin" in cell, cell["device_kind"] != "gpu", cell["workload"], cell["device"]

    found, by_workload = [], group_by(measurements.timed, lambda cell: cell["workload"])
    for _, cells in sorted(group_by(measurements.timed, line).items()):
        if not (ranked := list(filter(is_ranked, cells))):
            continue
        scopes = HOST_ENERGIES if cells[0]["device_kind"] == "cpu" else GPU_ENERGIES
        metered = {setting(c)[1:] for c in ranked if any(measurements.read(c, of) for of in scopes)}
        kernel = _standings(_rankings(cells, "kernel_s", measurements), metered=metered)
        assert kernel
        best = kernel.best.cell
        own = [cell for cell in cells if setting(cell) == setting(best)]
        total = _standings(_rankings(own, "total_s", measurements), best["n"])
        assert total
        alike = [cell for cell in cells if setting(cell)[1:] == setting(best)[1:]]
        energy, total_energy = (
            _standings(_rankings(alike, scope, measurements)) for scope in scopes
        )
        if is_of_program(best):  # only the total is known for those that have their own timer
            energy = None
        variant = _variant(best, by_workload[best["workload"]])
        share, has_unranked = ceilings.share_of(best), len(ranked) < len(cells)
        doubted = (cell for cell in cells if not is_ranked(cell))
        has_unranked_energy = any(measurements.read(c, of) for c in doubted for of in scopes)
        standings = kernel, share, total, energy, total_energy
        found.append(Headline(*standings, variant, has_unranked, has_unranked_energy))
    return found


def _variant(cell: Record, others: list[Record]) -> str:
    return ", ".join(
        f"{name} = {param_text(value)}"
        for name, value in sorted(cell["params"].items())
        if value is not None and any(other["params"].get(name) != value for other in others)
    )


def _rankings(
    cells: Iterable[Record], quantity: str, measurements: Measurements
) -> list[RankedValues]:
    """Return a ranking for each setting and size that has a ranked cell, unranked cells last."""
    read = (measurement for cell in cells if (measurement := measurements.read(cell, quantity)))
    ordered = sorted(read, key=lambda one: (not is_ranked(one.cell), one.value))
    rankings = group_by(ordered, lambda one: (setting(one.cell), one.cell["n"])).values()
    return [
        [own[0] for own in group_by(ranking, _backend).values()]
        for ranking in rankings
        if is_ranked(ranking[0].cell)
    ]


def _standings(
    rankings: list[RankedValues], n: int | None = None, metered: Container[object] = ()
) -> Standings | None:
    """Choose the ranking to show: at `n`, or else at the largest size that most backends reached.

    "Most" means more than half as many as in the fullest ranking. If one backend wins several
    problems at that size, a problem in `metered` (one whose energy was measured) is preferred.

    An unranked cell counts as having reached its size, and is then left out. Otherwise a doubted
    backend would move the table to a size at which it is too quick for its fault to show.
    """
    adaptive = [r for r in rankings if r[0].cell["protocol"]["name"] == DEFAULT_PROTOCOL]
    if not (rankings := adaptive or rankings):
        return None
    by_setting = group_by(rankings, lambda ranking: setting(ranking[0].cell))
    max_backends = max(map(len, rankings))

    def preference(ranking: RankedValues) -> tuple[object, ...]:
        cell = ranking[0].cell
        is_wanted = cell["n"] == n if n else 2 * len(ranking) > max_backends
        is_not_f64 = cell["precision"] != "f64"
        sizes = len(by_setting[setting(cell)])
        return is_wanted, cell["n"], is_not_f64, len(ranking), sizes, cell.get("measured_at", "")

    first = max(rankings, key=preference)
    alike = (r for r in rankings if preference(r)[:3] == preference(first)[:3])
    alike = (r for r in alike if _backend(r[0]) == _backend(first[0]))
    chosen = max(alike, key=lambda r: (setting(r[0].cell)[1:] in metered, preference(r)))
    at_each_size = list(map(_without_unranked, by_setting[setting(chosen[0].cell)]))
    return Standings(_without_unranked(chosen), _winning_ranges(at_each_size, _backend(chosen[0])))


def _without_unranked(ranking: RankedValues) -> RankedValues:
    return [measurement for measurement in ranking if is_ranked(measurement.cell)]


def _winning_ranges(rankings: list[RankedValues], winner: str) -> list[WinningRange]:
    """Split the sizes into ranges by winner, with as few changes of winner as ties allow."""
    contested = [r for r in rankings if len(r) > 1 and winner in map(_backend, r)]
    spans: list[tuple[list[str], int, int]] = []
    for ranking in sorted(contested, key=lambda ranking: -ranking[0].cell["n"]):
        n, leaders = ranking[0].cell["n"], [_backend(r) for r in (ranking[0], *_tied(ranking))]
        if spans and (still := [name for name in spans[0][0] if name in leaders]):
            spans[0] = still, n, spans[0][2]
        else:
            spans.insert(0, (leaders, n, n))
    ranges = [
        WinningRange(winner if winner in own else own[0], low, high) for own, low, high in spans
    ]
    backends_at = {ranking[0].cell["n"]: set(map(_backend, ranking)) for ranking in contested}
    for k, (current, following) in enumerate(pairwise(ranges.copy())):
        ranges[k] = current._replace(
            is_cut_short=current.backend not in backends_at[following.first_n]
        )
    return ranges if contested[1:] else []


def _tied(ranking: RankedValues) -> RankedValues:
    return [measurement for measurement in ranking[1:] if not measurement.differs_from(ranking[0])]


def _backend(measurement: MeasuredValue) -> str:
    return measurement.cell["backend"]
