"""One setting on one device over many sizes: who wins where, and whose throughput drops."""

import statistics
from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

from kernelwatt.analysis.groups import latest, rate, span_s
from kernelwatt.analysis.ranking import overlap
from kernelwatt.records.key import group_by
from kernelwatt.records.schema import Record

FEWEST_SIZES = 3
DROP = 0.25
NEAR = 2
"""Only a size within this factor is a neighbour. A fall over a longer way is no cliff."""

Race = list[Record]
"""The cells of one size, fastest first."""


class Reign(NamedTuple):
    """Consecutive sizes at which the same backends are fastest."""

    first_n: int
    last_n: int
    winners: list[str]
    """Several, if their intervals overlap the fastest one's."""
    runners_up: list[str]
    leads: list[float]
    """The runner-up's time over the fastest, at each size that has one."""
    is_certain: bool
    """False if some lead is both narrow and without intervals."""


class Shares(NamedTuple):
    """A backend's throughput over the best one's, at each size where it had a rival."""

    backend: str
    by_size: dict[int, float]

    @property
    def typical(self) -> float:
        return statistics.geometric_mean(self.by_size.values())


class Cliff(NamedTuple):
    cell: Record
    neighbour: Record

    @property
    def drop(self) -> float:
        return 1 - rate(self.cell) / rate(self.neighbour)

    @property
    def is_certain(self) -> bool:
        return _have_intervals(self)


class Sweep(NamedTuple):
    device: str
    sizes: list[int]
    series: dict[str, list[Record]]
    reigns: list[Reign]
    shares: list[Shares]
    cliffs: list[Cliff]
    has_neighbours: bool
    gaps: dict[int, str]
    """The sizes that have no winner and no shares, each with the leader that it lacks."""


def sweeps(cells: list[Record]) -> list[Sweep]:
    """Of one setting's ok cells, cards first. MPI has its own comparisons."""
    alone = [cell for cell in cells if "mpi" not in cell]
    alone.sort(key=lambda cell: (cell["device_kind"] != "gpu", cell.get("measured_at", "")))
    found = [_sweep(own) for own in group_by(alone, lambda cell: cell["device"]).values()]
    return [sweep for sweep in found if len(sweep.sizes) >= FEWEST_SIZES]


def _sweep(cells: list[Record]) -> Sweep:
    once = latest(cells, lambda cell: (cell["n"], cell["backend"]))
    ordered = sorted(once, key=lambda cell: (cell["n"], cell["timing"]["kernel_s"]))
    races = group_by(ordered, lambda cell: cell["n"])
    series = group_by(ordered, lambda cell: cell["backend"])
    gaps = dict(sorted(_gaps(series, races)))
    whole = [race for n, race in races.items() if n not in gaps]
    by_winners = groupby(whole, key=lambda race: (_winners(race), len(race) > 1))
    neighbours = [pair for own in series.values() for pair in _neighbours(own)]
    cliffs = {(c.cell["backend"], c.cell["n"]): c for pair in neighbours if (c := _cliff(*pair))}
    return Sweep(
        cells[0]["device"],
        list(races),
        series,
        [_reign(winners, list(won)) for (winners, _), won in by_winners],
        _shares(whole),
        list(cliffs.values()),
        bool(neighbours),
        gaps,
    )


def _gaps(series: dict[str, list[Record]], races: dict[int, Race]) -> Iterator[tuple[int, str]]:
    """Between two sizes of a backend that leads at either, its absence would flatter the rest."""
    for backend, own in series.items():
        for ends in pairwise(own):
            if any(races[end["n"]][0] is end and races[end["n"]][1:] for end in ends):
                yield from ((n, backend) for n in races if ends[0]["n"] < n < ends[1]["n"])


def _winners(race: Race) -> list[str]:
    return sorted(cell["backend"] for cell in race if cell is race[0] or overlap(race[0], cell))


def _reign(winners: list[str], races: list[Race]) -> Reign:
    losers = [[cell for cell in race if cell["backend"] not in winners] for race in races]
    duels = [(race[0], rest[0]) for race, rest in zip(races, losers, strict=True) if rest]
    return Reign(
        races[0][0]["n"],
        races[-1][0]["n"],
        winners,
        list(dict.fromkeys(second["backend"] for _, second in duels)),
        [rate(best) / rate(second) for best, second in duels],
        all(_have_intervals(duel) or rate(duel[1]) < (1 - DROP) * rate(duel[0]) for duel in duels),
    )


def _shares(races: Iterable[Race]) -> list[Shares]:
    """Those that missed some sizes come last, as their means are of other sizes."""
    found: dict[str, dict[int, float]] = {}
    for race in (race for race in races if race[1:]):
        for cell in race:
            found.setdefault(cell["backend"], {})[cell["n"]] = rate(cell) / rate(race[0])
    shares = [Shares(*item) for item in found.items()]
    return sorted(shares, key=lambda own: (-len(own.by_size), -own.typical))


def _have_intervals(cells: Iterable[Record]) -> bool:
    return all(cell["timing"]["interval_s"] for cell in cells)


def _neighbours(series: list[Record]) -> Iterator[tuple[Record, Record]]:
    for smaller, larger in pairwise(series):
        if larger["n"] <= NEAR * smaller["n"]:
            yield smaller, larger


def _cliff(smaller: Record, larger: Record) -> Cliff | None:
    """Throughput grows with n until the device is full, so only time can accuse the smaller."""
    small_low, small_high = span_s(smaller["timing"])
    large_low, large_high = span_s(larger["timing"])
    growth = larger["work"] / smaller["work"]
    if rate(larger) < (1 - DROP) * rate(smaller) and large_low > growth * small_high:
        return Cliff(larger, smaller)
    is_quicker = larger["timing"]["kernel_s"] < (1 - DROP) * smaller["timing"]["kernel_s"]
    return Cliff(smaller, larger) if is_quicker and large_high < small_low else None
