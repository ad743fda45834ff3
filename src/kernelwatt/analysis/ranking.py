"""Rank the backends of one setting by kernel time."""

from collections.abc import Iterator
from typing import NamedTuple

from kernelwatt.analysis.ceilings import Ceilings, LimitShare
from kernelwatt.analysis.groups import intervals_overlap, label_with_device, series_key
from kernelwatt.analysis.warnings import mixed_gpus, mixed_versions, of_kernel_time
from kernelwatt.records.key import group_by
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


def rankings(records: list[Record], ceilings: Ceilings) -> list[Ranking]:
    """Rank one setting's ok cells at the largest size, and at the size with the most backends."""
    by_size = group_by(records, lambda record: record["n"])
    fullest = max(by_size, key=lambda n: (len(set(map(series_key, by_size[n]))), n))
    return [_rank(by_size[n], ceilings) for n in dict.fromkeys([max(by_size), fullest])]


def _rank(records: list[Record], ceilings: Ceilings) -> Ranking:
    ordered = sorted(records, key=lambda record: record["timing"]["kernel_s"])
    ranks: list[int] = []
    for index, record in enumerate(ordered):
        # Compare with the fastest cell of the tie, so that a chain of overlaps is not one tie.
        shares_rank = bool(ranks) and intervals_overlap(ordered[ranks[-1] - 1], record)
        ranks.append(ranks[-1] if shares_rank else index + 1)
    fastest = ordered[0]["timing"]["kernel_s"]
    places = []
    for rank, record in zip(ranks, ordered, strict=True):
        slowdown = record["timing"]["kernel_s"] / fastest
        places.append(
            Place(rank, ranks.count(rank) > 1, record, slowdown, ceilings.share_of(record))
        )
    warnings = [*mixed_versions(ordered), *mixed_gpus(ordered)]
    warnings += [text for place in places for text in _warnings(place)]
    return Ranking(ordered[0]["n"], places, warnings)


def _warnings(place: Place) -> Iterator[str]:
    who = label_with_device(place.record)
    yield from (f"{who} {text}." for text in place.limit_share.warnings)
    if place.limit_share.is_from_another_day:
        limit = place.limit_share.limit
        yield f"{who} is compared with the {limit} of another day: -F measures both again."
    yield from of_kernel_time(place.record)
