"""Rank the backends of one setting by kernel time, and by total time."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from kernelwatt.analysis.ceilings import Ceilings, LimitShare
from kernelwatt.analysis.groups import intervals_overlap, label_with_device, series_key
from kernelwatt.analysis.measurements import MeasuredValue, Measurements
from kernelwatt.analysis.unranked import is_ranked
from kernelwatt.analysis.warnings import mixed_clocks, mixed_gpus, mixed_versions, of_kernel_time
from kernelwatt.records.key import T, group_by
from kernelwatt.records.schema import Record


class Place(NamedTuple):
    """One cell's place in a ranking. Cells whose intervals overlap share a rank."""

    rank: int
    tied: bool
    record: Record
    slowdown: float
    """The cell's kernel time divided by the fastest cell's."""
    limit_share: LimitShare


class Ranking(NamedTuple):
    """The cells of one size, fastest first, with the warnings about comparing them."""

    n: int
    places: list[Place]
    warnings: list[str]

    @property
    def has_preparation(self) -> bool:
        """Whether a backend declares work that its kernel time leaves out."""
        return any(place.record.get("prepares") for place in self.places)


class TotalPlace(NamedTuple):
    """One cell's place by total time. Cells that do not differ significantly share a rank."""

    rank: int
    tied: bool
    total: MeasuredValue
    slowdown: float
    """The cell's total time divided by the shortest."""


def rankings(records: list[Record], ceilings: Ceilings) -> list[Ranking]:
    """Rank one setting's ok cells at the largest size, and at the size with the most backends.

    An unranked cell counts among the backends of its size, but gets no place.
    """
    by_size = group_by(records, lambda record: record["n"])
    if not (ranked := group_by(filter(is_ranked, records), lambda record: record["n"])):
        return []
    fullest = max(ranked, key=lambda n: (len(set(map(series_key, by_size[n]))), n))
    return [_rank(ranked[n], ceilings) for n in dict.fromkeys([max(ranked), fullest])]


def by_total_time(ranking: Ranking, measurements: Measurements) -> list[TotalPlace]:
    """Rank the same cells by their total time."""
    read = (measurements.read(place.record, "total_s") for place in ranking.places)
    totals = sorted(filter(None, read), key=lambda total: total.value)
    ranks = _ranks(totals, lambda faster, slower: not faster.differs_from(slower))
    return [
        TotalPlace(rank, ranks.count(rank) > 1, total, total.value / totals[0].value)
        for rank, total in zip(ranks, totals, strict=True)
    ]


def _ranks(ordered: list[T], are_tied: Callable[[T, T], bool]) -> list[int]:
    ranks: list[int] = []
    for index, item in enumerate(ordered):
        # Compare with the fastest cell of the tie, so that a chain of overlaps is not one tie.
        shares_rank = bool(ranks) and are_tied(ordered[ranks[-1] - 1], item)
        ranks.append(ranks[-1] if shares_rank else index + 1)
    return ranks


def _rank(records: list[Record], ceilings: Ceilings) -> Ranking:
    ordered = sorted(records, key=lambda record: record["timing"]["kernel_s"])
    ranks = _ranks(ordered, intervals_overlap)
    fastest = ordered[0]["timing"]["kernel_s"]
    places = []
    for rank, record in zip(ranks, ordered, strict=True):
        slowdown = record["timing"]["kernel_s"] / fastest
        places.append(
            Place(rank, ranks.count(rank) > 1, record, slowdown, ceilings.share_of(record))
        )
    warnings = [*mixed_versions(ordered), *mixed_gpus(ordered), *mixed_clocks(ordered)]
    warnings += [text for place in places for text in _warnings(place)]
    return Ranking(ordered[0]["n"], places, warnings)


def _warnings(place: Place) -> Iterator[str]:
    who = label_with_device(place.record)
    yield from (f"{who} {text}." for text in place.limit_share.warnings)
    if place.limit_share.is_from_another_day:
        limit = place.limit_share.limit
        yield f"{who} is compared with the {limit} of another day: -F measures both again."
    yield from of_kernel_time(place.record)
