"""Analyse one setting on one device over many sizes: who wins where, and whose rate drops.

Backends are named by their labels, so each value of an axis counts as a backend of its own.
"""

import statistics
from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

from kernelwatt.analysis import mpi
from kernelwatt.analysis.groups import kernel_interval_s, label, rate
from kernelwatt.analysis.measurements import Measurements
from kernelwatt.analysis.ranking import Ranking, rank_cells
from kernelwatt.analysis.unranked import is_ranked
from kernelwatt.records.key import group_by
from kernelwatt.records.schema import Record

DROP = 0.25
"""A loss of throughput of more than this fraction counts as sharp."""
MAX_NEIGHBOUR_RATIO = 2
"""Only sizes within this factor are neighbours. A fall over a wider step is not sharp."""


class SweepRange(NamedTuple):
    """A range of consecutive sizes at which the same backends win."""

    rankings: list[Ranking]
    """The ranking at each of the sizes, from the smallest."""
    absent: list[str]
    """The winners of the neighbouring ranges that have no ranked time in this one."""

    @property
    def sizes(self) -> tuple[int, int]:
        return self.rankings[0].best.cell["n"], self.rankings[-1].best.cell["n"]

    @property
    def winners(self) -> list[Record]:
        return sorted((winner.cell for winner in self.rankings[0].winners), key=label)

    @property
    def runners_up(self) -> list[Record]:
        cells = (one.runner_up.cell for one in self.rankings if one.runner_up)
        return list({label(cell): cell for cell in cells}.values())


class Shares(NamedTuple):
    """A backend's throughput as a fraction of the best, at each size where it had a rival."""

    backend: str
    cells: list[Record]
    by_size: dict[int, float]

    @property
    def typical(self) -> float:
        return statistics.geometric_mean(self.by_size.values())


class SharpDrop(NamedTuple):
    """A cell whose throughput is far below that of the same backend at a neighbouring size."""

    cell: Record
    neighbour: Record

    @property
    def loss(self) -> float:
        return 1 - rate(self.cell) / rate(self.neighbour)

    @property
    def is_certain(self) -> bool:
        return all(cell["timing"]["interval_s"] for cell in self)


class Sweep(NamedTuple):
    """How the backends compare over all the sizes at which one device ran one `groups.Setting`.

    It says which backend wins at which sizes, each backend's share of the best throughput, and
    where a backend's throughput drops sharply.
    """

    sizes: list[int]
    series: dict[str, list[Record]]
    ranges: list[SweepRange]
    shares: list[Shares]
    drops: list[SharpDrop]
    has_neighbours: bool
    gaps: dict[int, str]
    """The sizes left out of `ranges` and `shares`, each with the leading backend that it lacks."""


def sweep(cells: list[Record], measurements: Measurements) -> Sweep:
    """Analyse the timed cells of one setting on one device. Unranked cells are left out."""
    ordered = sorted(filter(is_ranked, cells), key=lambda cell: cell["n"])
    by_size = group_by(ordered, lambda cell: cell["n"])
    rankings = {n: rank_cells(own, "kernel_s", measurements) for n, own in by_size.items()}
    series = {name: own for (name, _), own in mpi.series(ordered).items()}
    gaps = dict(sorted(_gaps(series, rankings)))
    whole = {n: ranking for n, ranking in rankings.items() if n not in gaps}
    neighbours = [pair for own in series.values() for pair in _neighbours(own)]
    drops = {(label(c.cell), c.cell["n"]): c for pair in neighbours if (c := _sharp_drop(*pair))}
    return Sweep(
        list(rankings),
        series,
        _ranges(whole.values()),
        _shares(series, whole),
        list(drops.values()),
        bool(neighbours),
        gaps,
    )


def _gaps(
    series: dict[str, list[Record]], rankings: dict[int, Ranking]
) -> Iterator[tuple[int, str]]:
    """Yield (n, backend) for each size at which the likely winner was not measured.

    The backend ran at sizes on both sides of n, and leads at one of the two nearest. Its absence at
    n would flatter the other backends.
    """
    leaders = {id(ranking.best.cell) for ranking in rankings.values() if ranking.places[1:]}
    sizes = list(rankings)
    for backend, own in series.items():
        for low, high in pairwise(own):
            if id(low) in leaders or id(high) in leaders:
                between = sizes[sizes.index(low["n"]) + 1 : sizes.index(high["n"])]
                yield from ((n, backend) for n in between)


def _ranges(rankings: Iterable[Ranking]) -> list[SweepRange]:
    def outcome(ranking: Ranking) -> tuple[list[str], bool]:
        return sorted(label(winner.cell) for winner in ranking.winners), len(ranking.places) > 1

    groups = [(winners, list(own)) for (winners, _), own in groupby(rankings, key=outcome)]
    found = []
    for index, (_, own) in enumerate(groups):
        nearby = (name for winners, _ in groups[max(index - 1, 0) : index + 2] for name in winners)
        present = {label(cell) for ranking in own for cell in ranking.cells}
        found.append(
            SweepRange(own, [name for name in dict.fromkeys(nearby) if name not in present])
        )
    return found


def _shares(series: dict[str, list[Record]], rankings: dict[int, Ranking]) -> list[Shares]:
    """Return each backend's shares of the best throughput, with the best backend first.

    A backend that ran at fewer sizes comes later, because its mean covers different sizes.
    """
    best = {n: rate(ranking.best.cell) for n, ranking in rankings.items() if ranking.places[1:]}
    shares = [
        Shares(backend, cells, {cell["n"]: rate(cell) / best[cell["n"]] for cell in cells})
        for backend, own in series.items()
        if (cells := [cell for cell in own if cell["n"] in best])
    ]
    return sorted(shares, key=lambda own: (-len(own.by_size), -own.typical))


def _neighbours(series: list[Record]) -> Iterator[tuple[Record, Record]]:
    for smaller, larger in pairwise(series):
        if larger["n"] <= MAX_NEIGHBOUR_RATIO * smaller["n"]:
            yield smaller, larger


def _sharp_drop(smaller: Record, larger: Record) -> SharpDrop | None:
    """Return the sharp drop between two neighbouring sizes, or None.

    Throughput grows with n until the device is full, so a low rate at the smaller size is normal.
    The smaller size counts as a drop only if it takes longer than the larger one.
    """
    small_low, small_high = kernel_interval_s(smaller["timing"])
    large_low, large_high = kernel_interval_s(larger["timing"])
    growth = larger["work"] / smaller["work"]
    if rate(larger) < (1 - DROP) * rate(smaller) and large_low > growth * small_high:
        return SharpDrop(larger, smaller)
    is_quicker = larger["timing"]["kernel_s"] < (1 - DROP) * smaller["timing"]["kernel_s"]
    return SharpDrop(smaller, larger) if is_quicker and large_high < small_low else None
