"""Analyse one setting on one device over many sizes: who wins where, and whose rate drops.

Backends are named by their labels, so each value of an axis counts as a backend of its own.
"""

import statistics
from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

from kernelwatt.analysis.groups import intervals_overlap, kernel_interval_s, label, latest, rate
from kernelwatt.records.key import group_by
from kernelwatt.records.schema import Record

MIN_SIZES = 3
DROP = 0.25
"""A loss of throughput of more than this fraction counts as sharp."""
MAX_NEIGHBOUR_RATIO = 2
"""Only sizes within this factor are neighbours. A fall over a wider step is not sharp."""

RankedCells = list[Record]
"""The cells of one size, fastest first."""


class SweepRange(NamedTuple):
    """A range of consecutive sizes at which the same backends are fastest."""

    first_n: int
    last_n: int
    winners: list[str]
    """The fastest backend, and any whose interval overlaps its interval."""
    runners_up: list[str]
    leads: list[float]
    """The runner-up's time divided by the winner's, at each size that has a runner-up."""
    is_certain: bool
    """False if a narrow lead could be a tie, because a cell has no confidence interval."""


class Shares(NamedTuple):
    """A backend's throughput as a fraction of the best, at each size where it had a rival."""

    backend: str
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
        return _have_intervals(self)


class Sweep(NamedTuple):
    """How the backends compare over all the sizes at which one device ran one `groups.Setting`.

    It says which backend wins at which sizes, each backend's share of the best throughput, and
    where a backend's throughput drops sharply.
    """

    device: str
    sizes: list[int]
    series: dict[str, list[Record]]
    ranges: list[SweepRange]
    shares: list[Shares]
    drops: list[SharpDrop]
    has_neighbours: bool
    gaps: dict[int, str]
    """The sizes left out of `ranges` and `shares`, each with the leading backend that it lacks."""


def sweeps(cells: list[Record]) -> list[Sweep]:
    """Analyse one setting's ok cells on each device, GPUs first. MPI cells are left out."""
    alone = [cell for cell in cells if "mpi" not in cell]
    alone.sort(key=lambda cell: (cell["device_kind"] != "gpu", cell.get("measured_at", "")))
    found = [_sweep(own) for own in group_by(alone, lambda cell: cell["device"]).values()]
    return [sweep for sweep in found if len(sweep.sizes) >= MIN_SIZES]


def _sweep(cells: list[Record]) -> Sweep:
    once = latest(cells, lambda cell: (cell["n"], label(cell)))
    ordered = sorted(once, key=lambda cell: (cell["n"], cell["timing"]["kernel_s"]))
    rankings = group_by(ordered, lambda cell: cell["n"])
    series = group_by(ordered, label)
    gaps = dict(sorted(_gaps(series, rankings)))
    whole = [ranking for n, ranking in rankings.items() if n not in gaps]
    by_winners = groupby(whole, key=lambda ranking: (_winners(ranking), len(ranking) > 1))
    neighbours = [pair for own in series.values() for pair in _neighbours(own)]
    drops = {(label(c.cell), c.cell["n"]): c for pair in neighbours if (c := _sharp_drop(*pair))}
    return Sweep(
        cells[0]["device"],
        list(rankings),
        series,
        [_range(winners, list(won)) for (winners, _), won in by_winners],
        _shares(whole),
        list(drops.values()),
        bool(neighbours),
        gaps,
    )


def _gaps(
    series: dict[str, list[Record]], rankings: dict[int, RankedCells]
) -> Iterator[tuple[int, str]]:
    """Yield (n, backend) for each size at which the likely winner was not measured.

    The backend ran at sizes on both sides of n, and leads at one of the two nearest. Its absence at
    n would flatter the other backends.
    """
    for backend, own in series.items():
        for ends in pairwise(own):
            if any(rankings[end["n"]][0] is end and rankings[end["n"]][1:] for end in ends):
                yield from ((n, backend) for n in rankings if ends[0]["n"] < n < ends[1]["n"])


def _winners(ranking: RankedCells) -> list[str]:
    return sorted(
        label(cell) for cell in ranking if cell is ranking[0] or intervals_overlap(ranking[0], cell)
    )


def _range(winners: list[str], rankings: list[RankedCells]) -> SweepRange:
    losers = [[cell for cell in ranking if label(cell) not in winners] for ranking in rankings]
    pairs = [(ranking[0], rest[0]) for ranking, rest in zip(rankings, losers, strict=True) if rest]
    return SweepRange(
        rankings[0][0]["n"],
        rankings[-1][0]["n"],
        winners,
        list(dict.fromkeys(label(second) for _, second in pairs)),
        [rate(best) / rate(second) for best, second in pairs],
        all(_have_intervals(pair) or rate(pair[1]) < (1 - DROP) * rate(pair[0]) for pair in pairs),
    )


def _shares(rankings: Iterable[RankedCells]) -> list[Shares]:
    """Return each backend's shares of the best throughput, with the best backend first.

    A backend that ran at fewer sizes comes later, because its mean covers different sizes.
    """
    found: dict[str, dict[int, float]] = {}
    for ranking in (ranking for ranking in rankings if ranking[1:]):
        for cell in ranking:
            found.setdefault(label(cell), {})[cell["n"]] = rate(cell) / rate(ranking[0])
    shares = [Shares(*item) for item in found.items()]
    return sorted(shares, key=lambda own: (-len(own.by_size), -own.typical))


def _have_intervals(cells: Iterable[Record]) -> bool:
    return all(cell["timing"]["interval_s"] for cell in cells)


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
