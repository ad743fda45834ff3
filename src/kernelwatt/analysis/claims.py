"""Work out each claim's figure from the records, on every device that has its cells."""

import math
import statistics
from collections import Counter
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

from kernelwatt.analysis import sides, verdicts
from kernelwatt.analysis.ranking import mixed_versions
from kernelwatt.analysis.readings import Reading, Readings, interval, joined
from kernelwatt.analysis.sides import Series
from kernelwatt.analysis.verdicts import Verdict
from kernelwatt.records.claim import Claim, Published
from kernelwatt.records.key import group_by
from kernelwatt.records.schema import Record


class Finding(NamedTuple):
    """A claim's figure on one device."""

    value: float | None
    """None for a crossover that does not happen."""
    interval: tuple[float, float] | None
    series: list[Series]
    """What it rests on, side by side."""

    @property
    def readings(self) -> list[Reading]:
        return [reading for own in self.series for reading in own.values()]

    @property
    def cells(self) -> list[Record]:
        return [reading.cell for reading in self.readings]

    @property
    def sizes(self) -> list[int]:
        return sorted({cell["n"] for cell in self.cells})

    @property
    def cautions(self) -> list[str]:
        found = [*mixed_versions(self.cells), *(text for r in self.readings for text in r.doubts)]
        for (backend, *_), own in group_by(self.cells, _code).items():
            if len({cell["source_hash"] for cell in own}) > 1:
                found.append(f"These cells of {backend} differ in their source.")
        return list(dict.fromkeys(found))


class Judged(NamedTuple):
    claim: Claim
    findings: list[Finding]
    why_none: str

    def verdict(self, finding: Finding, published: Published) -> Verdict:
        if finding.value is not None:
            return verdicts.verdict(self.claim["kind"], finding.value, finding.interval, published)
        first, second = finding.series
        least, greatest = finding.sizes[0], finding.sizes[-1]
        is_ahead = first[greatest].value > second[greatest].value
        side = "is ahead at every size" if is_ahead else "is not ahead at the largest size"
        theirs, factor = published["value"], verdicts.CROSSOVER_FACTOR
        end = least if is_ahead else greatest
        reaches = end <= theirs / factor if is_ahead else end >= theirs * factor
        seen = f"the second {side} measured"
        if not reaches:
            return Verdict(verdicts.UNTESTABLE, f"{seen}, but the sizes do not reach far enough")
        if not first[end].differs_from(second[end]):
            where = "at the least size" if is_ahead else "there"
            return Verdict(verdicts.UNTESTABLE, f"{seen}, but {where} the two are tied")
        return Verdict(verdicts.FAILS, seen)


def judge(claims: list[Claim], readings: Readings) -> list[Judged]:
    found = []
    for claim in claims:
        work_out = _WAYS[claim["kind"]]
        tried = (work_out(claim, series) for series in sides.arenas(claim["sides"], readings))
        by_place = group_by((finding for finding in tried if finding), _place)
        best = (max(own, key=_merit) for own in by_place.values())
        findings = sorted(best, key=lambda finding: _place(finding)[0])
        why_none = "" if findings else sides.lacking(claim["sides"], readings)
        found.append(Judged(claim, findings, why_none))
    return found


def tally(judged: list[Judged]) -> Counter[str]:
    """Each claim counts once: by its first finding, against its first published value."""
    return Counter(
        one.verdict(one.findings[0], one.claim["published"][0]).word
        if one.findings
        else verdicts.UNTESTABLE
        for one in judged
    )


def _place(finding: Finding) -> tuple[int, frozenset[str]]:
    """The included bundles give one finding for each device, after the study's own."""
    included = {"origin" in cell for cell in finding.cells}
    return any(included) + all(included), frozenset(cell["device"] for cell in finding.cells)


def _merit(finding: Finding) -> tuple[bool, int, int, str]:
    is_current = not any(cell.get("source_changed") for cell in finding.cells)
    last = max(cell.get("measured_at", "") for cell in finding.cells)
    return is_current, finding.sizes[-1], len(finding.sizes), last


def _code(cell: Record) -> tuple[str, str, str]:
    return cell["backend"], cell["workload"], str(cell["protocol"])


def _at_the_largest(claim: Claim, series: list[Series]) -> list[Reading] | None:
    """Sides whose sizes overlap are read at the same one. None is set against itself."""
    spans = [side["sizes"] for side in claim["sides"]]
    chosen = []
    for (least, greatest), own in zip(spans, series, strict=True):
        pairs = zip(spans, series, strict=True)
        alike = (other for (low, high), other in pairs if low <= greatest and least <= high)
        if not (common := set(own).intersection(*alike)):
            return None
        chosen.append(own[max(common)])
    read = {(id(r.cell), side["of"]) for r, side in zip(chosen, claim["sides"], strict=True)}
    return chosen if len(read) == len(chosen) else None


def _found(value: float, reach: float | None, chosen: list[Reading]) -> Finding:
    return Finding(value, interval(value, reach), [{r.cell["n"]: r} for r in chosen])


def _value(claim: Claim, series: list[Series]) -> Finding | None:
    chosen = _at_the_largest(claim, series)
    return _found(chosen[0].value, chosen[0].reach, chosen) if chosen else None


def _ratio(claim: Claim, series: list[Series]) -> Finding | None:
    chosen = _at_the_largest(claim, series)
    if not chosen or not chosen[1].value:
        return None
    above, below = chosen
    return _found(above.value / below.value, joined(above.reach, below.reach), chosen)


def _order(claim: Claim, series: list[Series]) -> Finding | None:
    """The narrowest step from one side to the next."""
    chosen = _at_the_largest(claim, series)
    if not chosen or not all(reading.value for reading in chosen):
        return None
    steps = [
        _found(b.value / a.value, joined(a.reach, b.reach), chosen) for a, b in pairwise(chosen)
    ]
    narrowest = min(steps, key=lambda step: step.value or 0)
    ends = [step.interval for step in steps if step.interval]
    if len(ends) < len(steps):
        return narrowest._replace(interval=None)
    return narrowest._replace(interval=(min(low for low, _ in ends), min(high for _, high in ends)))


def _exponent(claim: Claim, series: list[Series]) -> Finding | None:
    """The slope of a least-squares line through the logarithms."""
    own = {n: reading for n, reading in series[0].items() if reading.value > 0}
    x = [math.log(n) for n in own]
    if len(set(x)) < 2:
        return None
    offsets = [log - statistics.fmean(x) for log in x]
    weights = [offset / sum(other**2 for other in offsets) for offset in offsets]
    weighted = list(zip(weights, own.values(), strict=True))
    slope = sum(weight * math.log(reading.value) for weight, reading in weighted)
    reach = joined(*(r.reach and weight * r.reach for weight, r in weighted))
    return Finding(slope, None if reach is None else (slope - reach, slope + reach), [own])


def _crossover(claim: Claim, series: list[Series]) -> Finding | None:
    """The n from which the second side stays below the first, between the sizes around it."""
    first, second = series
    sizes = [n for n in first if n in second and first[n].value and second[n].value]
    if len(sizes) < 2:
        return None
    used = [{n: own[n] for n in sizes} for own in series]
    lead = {n: math.log(first[n].value / second[n].value) for n in sizes}
    behind = [n for n in sizes if lead[n] <= 0]
    if not behind or behind[-1] == sizes[-1]:
        return Finding(None, None, used)
    before, after = behind[-1], sizes[sizes.index(behind[-1]) + 1]
    crossing = before * (after / before) ** (lead[before] / (lead[before] - lead[after]))
    sure = [n for n in sizes if first[n].differs_from(second[n])]
    low = max((n for n in sure if lead[n] < 0), default=sizes[0])
    high = min((n for n in sure if n >= after), default=sizes[-1])
    return Finding(crossing, (low, high), used)


_WAYS: dict[str, Callable[[Claim, list[Series]], Finding | None]] = {
    "ratio": _ratio,
    "order": _order,
    "crossover": _crossover,
    "exponent": _exponent,
    "value": _value,
}
