"""Rank the backends of one setting by kernel time, and say what should make a reader wary."""

from collections.abc import Iterator
from typing import NamedTuple

from kernelwatt.analysis import doubts, teams
from kernelwatt.analysis.ceilings import Ceilings, Standing
from kernelwatt.analysis.groups import contender
from kernelwatt.records.key import group_by
from kernelwatt.records.schema import Record, Timing

LONGEST_HOLD_S = 5e-3
"""A card's timer hides a host's delay in launching only up to this."""


class Place(NamedTuple):
    rank: int
    tied: bool
    record: Record
    slowdown: float
    """Its kernel time over the fastest one's."""
    standing: Standing


class Ranking(NamedTuple):
    n: int
    places: list[Place]
    cautions: list[str]


def rankings(records: list[Record], ceilings: Ceilings) -> list[Ranking]:
    """Of one setting's ok records: at the largest size, and where the most backends take part."""
    by_size = group_by(records, lambda record: record["n"])
    fullest = max(by_size, key=lambda n: (len(set(map(contender, by_size[n]))), n))
    return [_rank(by_size[n], ceilings) for n in dict.fromkeys([max(by_size), fullest])]


def _rank(records: list[Record], ceilings: Ceilings) -> Ranking:
    ordered = sorted(records, key=lambda record: record["timing"]["kernel_s"])
    ranks: list[int] = []
    for index, record in enumerate(ordered):
        # Against the first of the tie, not its last: overlaps do not chain.
        shares_rank = bool(ranks) and overlap(ordered[ranks[-1] - 1], record)
        ranks.append(ranks[-1] if shares_rank else index + 1)
    fastest = ordered[0]["timing"]["kernel_s"]
    places = []
    for rank, record in zip(ranks, ordered, strict=True):
        slowdown = record["timing"]["kernel_s"] / fastest
        places.append(
            Place(rank, ranks.count(rank) > 1, record, slowdown, ceilings.standing(record))
        )
    cautions = [*mixed_versions(ordered), *_mixed_cards(ordered)]
    cautions += [text for place in places for text in _doubts(place)]
    return Ranking(ordered[0]["n"], places, cautions)


def passes(timing: Timing) -> list[float]:
    return timing["total_samples_s"] or [timing["total_s"]]


def overlap(faster: Record, slower: Record) -> bool:
    first, second = faster["timing"]["interval_s"], slower["timing"]["interval_s"]
    return first is not None and second is not None and second[0] <= first[1]


def mixed_versions(records: list[Record]) -> Iterator[str]:
    seen: dict[str, set[str]] = {}
    for record in records:
        for name, version in record.get("provenance", {}).get("versions", {}).items():
            seen.setdefault(name, set()).add(version)
    for name, versions in seen.items():
        if len(versions) > 1:
            yield f"These ratios mix versions of {name}: {', '.join(sorted(versions))}."


def _mixed_cards(records: list[Record]) -> Iterator[str]:
    for device, own in group_by(records, lambda record: record["device"]).items():
        cards = set(filter(None, (record.get("provenance", {}).get("card") for record in own)))
        if len(cards) > 1:
            yield f"These ratios mix {len(cards)} cards of {device}, which may differ a little."


def _doubts(place: Place) -> Iterator[str]:
    who = "{} on {}".format(*contender(place.record))
    yield from (f"{who} {text}." for text in place.standing.warnings)
    if place.standing.is_of_another_day:
        limit = place.standing.limit
        yield f"{who} is compared with the {limit} of another day: -F measures both again."
    yield from doubts_of(place.record)


def doubts_of(cell: Record) -> Iterator[str]:
    who = "{} on {}".format(*contender(cell))
    conditions = cell.get("conditions", [])
    if throttles := sorted({t for c in conditions for t in c.get("throttle_reasons") or []}):
        yield f"{who} ran with its clocks held down: {', '.join(throttles)}."
    if any(teams.shared_its_card(cell, c.get("other_processes")) for c in conditions):
        yield f"{who} shared the card with another process."
    yield from (f"{who} {text}." for text in (*teams.doubts(cell), *doubts.of_plugin(cell)))
    timing = cell["timing"]
    if cell.get("answer", {}).get("reference_backend") == cell["backend"]:
        yield f"{who} is the reference: its answer is checked only against another run of its own."
    if timing.get("clock") == "host":
        yield f"{who} has its own streams, so the host timed it, with its launch and the wait."
    elif (timing["enqueue_s"] or 0) > max(LONGEST_HOLD_S, timing["kernel_s"] / 2):
        yield f"{who} keeps the host busy while it runs: its kernel time may include idle gaps."
