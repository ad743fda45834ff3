"""Decide winners and ties. The report, the claims and the console all use `rank` for that."""

from collections.abc import Iterable
from typing import NamedTuple

from kernelwatt.analysis.groups import series_key
from kernelwatt.analysis.measurements import MeasuredValue, Measurements
from kernelwatt.analysis.unranked import is_ranked
from kernelwatt.records.key import group_by
from kernelwatt.records.schema import Record


class Place(NamedTuple):
    """One value's place in a ranking. Values that are tied share a rank."""

    rank: int
    is_tied: bool
    measured: MeasuredValue

    @property
    def cell(self) -> Record:
        return self.measured.cell


class Ranking(NamedTuple):
    """Values of one quantity, such as kernel time, in order of rank. The lowest comes first."""

    places: list[Place]

    @property
    def best(self) -> MeasuredValue:
        return self.places[0].measured

    @property
    def winners(self) -> list[MeasuredValue]:
        """The lowest value, and every value that is tied with it."""
        return [place.measured for place in self.places if place.rank == 1]

    @property
    def runner_up(self) -> MeasuredValue | None:
        """The lowest value that is not a winner."""
        return next((place.measured for place in self.places if place.rank > 1), None)

    @property
    def lead(self) -> float | None:
        """The runner-up's value divided by the lowest."""
        return self.runner_up.value / self.best.value if self.runner_up else None

    @property
    def cells(self) -> list[Record]:
        return [place.cell for place in self.places]


def rank(values: Iterable[MeasuredValue]) -> Ranking:
    """Rank the values, lowest first.

    A value is tied with the lowest if the 95% interval of their ratio includes 1. The others are
    then ranked among themselves in the same way, so a chain of small steps is not one tie.
    """
    remaining = sorted(values, key=lambda own: own.value)
    places: list[Place] = []
    while remaining:
        groups = group_by(remaining, remaining[0].differs_from)
        tied, remaining, position = groups[False], groups.get(True, []), len(places) + 1
        places += [Place(position, len(tied) > 1, own) for own in tied]
    return Ranking(places)


def are_tied(first: MeasuredValue, second: MeasuredValue) -> bool:
    """Return whether neither of two values wins against the other."""
    return rank([first, second]).runner_up is None


def rank_cells(cells: Iterable[Record], quantity: str, measurements: Measurements) -> Ranking:
    """Rank those of the cells that are not unranked, and for which the quantity was measured."""
    read = (measurements.read(cell, quantity) for cell in cells if is_ranked(cell))
    return rank(filter(None, read))


def sizes_to_rank(cells: list[Record]) -> list[int]:
    """Return the sizes at which to show rankings of one setting's timed cells, the main one first.

    The main size is the largest that has more than half as many backends as the fullest size. The
    largest and the fullest size follow.

    An unranked cell counts among the backends of its size. Otherwise a doubted backend would move
    the ranking to a size at which it is too quick for its fault to show.
    """
    by_size = group_by(cells, lambda cell: cell["n"])
    usable = {n: own for n, own in by_size.items() if any(map(is_ranked, own))}
    if not usable:
        return []
    backends = {n: len({(c["backend"], c["device"]) for c in own}) for n, own in usable.items()}
    main = max(n for n, count in backends.items() if 2 * count > max(backends.values()))
    fullest = max(usable, key=lambda n: (len(set(map(series_key, usable[n]))), n))
    return list(dict.fromkeys([main, max(usable), fullest]))
