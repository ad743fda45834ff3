"""Compute each claim's value from the records, on every device that has its cells."""

import math
import statistics
from collections import Counter
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

from kernelwatt.analysis import units, unranked
from kernelwatt.analysis.claims import operands, verdicts
from kernelwatt.analysis.claims.operands import Series
from kernelwatt.analysis.claims.verdicts import ClaimVerdict
from kernelwatt.analysis.groups import label, machine
from kernelwatt.analysis.measurements import (
    MeasuredValue,
    Measurements,
    combined_half_width,
    interval,
)
from kernelwatt.analysis.ranking import are_tied
from kernelwatt.analysis.warnings import mixed_clocks, mixed_gpus, mixed_versions
from kernelwatt.records.claim import Claim, Published
from kernelwatt.records.key import group_by
from kernelwatt.records.schema import Record


class ClaimResult(NamedTuple):
    """A claim's value on one device, or on one combination of devices."""

    value: float | None
    """The ratio, size, exponent or plain value that the claim asks for.

    It is None for a crossover claim if the two operands do not cross at the measured sizes.
    """
    interval: tuple[float, float] | None
    series: list[Series]
    """The measurements that the value comes from: one series for each operand."""

    @property
    def measurements(self) -> list[MeasuredValue]:
        return [measurement for own in self.series for measurement in own.values()]

    @property
    def cells(self) -> list[Record]:
        return [measurement.cell for measurement in self.measurements]

    @property
    def unranked_cells(self) -> list[Record]:
        return [cell for cell in self.cells if not unranked.is_ranked(cell)]

    @property
    def sizes(self) -> list[int]:
        return sorted({cell["n"] for cell in self.cells})

    @property
    def warnings(self) -> list[str]:
        found = [
            *mixed_versions(self.cells),
            *mixed_gpus(self.cells),
            *mixed_clocks(self.cells),
            *(text for m in self.measurements for text in m.warnings),
        ]
        for (backend, *_), own in group_by(self.cells, _code_key).items():
            if len({cell["source_hash"] for cell in own}) > 1:
                found.append(f"These cells of {backend} differ in their source.")
        return list(dict.fromkeys(found))


class EvaluatedClaim(NamedTuple):
    """A claim with all its results."""

    claim: Claim
    results: list[ClaimResult]
    why_none: str
    """Why there is no result, or "" if there is one."""
    left_out: list[str]
    """Why each further result was left out: it would rest on an unranked cell."""

    def verdict(self, result: ClaimResult, published: Published) -> ClaimVerdict:
        """Judge one result against one published value.

        A crossover that does not happen fails only if the measured sizes go well past the published
        one, and the operands are not tied at that end.
        """
        kind = self.claim["kind"]
        if result.value is not None:
            is_tied = kind in ("ratio", "order") and _rests_on_a_tie(kind, result.measurements)
            return verdicts.verdict(kind, result.value, result.interval, published, is_tied)
        first, second = result.series
        smallest, largest = result.sizes[0], result.sizes[-1]
        if are_tied(first[largest], second[largest]):
            return ClaimVerdict(
                verdicts.UNTESTABLE, "the two are tied at the largest size measured"
            )
        is_ahead = first[largest].value > second[largest].value
        position = "is ahead or tied at every size" if is_ahead else "is behind at the largest size"
        theirs, factor = published["value"], verdicts.CROSSOVER_FACTOR
        is_far_enough = smallest <= theirs / factor if is_ahead else largest >= theirs * factor
        seen = f"the second {position} measured"
        if not is_far_enough:
            return ClaimVerdict(
                verdicts.UNTESTABLE, f"{seen}, but the sizes do not reach far enough"
            )
        if is_ahead and are_tied(first[smallest], second[smallest]):
            return ClaimVerdict(
                verdicts.UNTESTABLE, f"{seen}, but the two are tied at the smallest"
            )
        return ClaimVerdict(verdicts.FAILS, seen)


def evaluate(claims: list[Claim], measurements: Measurements) -> list[EvaluatedClaim]:
    """Compute each claim's results: the study's own first, then those of included bundles.

    A result that would use an unranked cell is left out. It is not taken from other sizes instead,
    at which the same fault may merely be too small to show.
    """
    found = []
    for claim in claims:
        compute = _BY_KIND[claim["kind"]]
        tried = (
            compute(claim, series)
            for series in operands.candidate_series(claim["operands"], measurements)
        )
        computed = sorted(filter(None, tried), key=lambda result: _place(result)[0])
        doubts = [_why_left_out(result) for result in computed if result.unranked_cells]
        left_out = list(dict.fromkeys(doubts))
        by_place = group_by((result for result in computed if not result.unranked_cells), _place)
        if results := [max(own, key=_preference) for own in by_place.values()]:
            why_none = ""
        elif left_out:
            why_none = left_out.pop(0)
        else:
            why_none = operands.why_missing(claim["operands"], measurements)
        found.append(EvaluatedClaim(claim, results, why_none, left_out))
    return found


def tally(evaluated: list[EvaluatedClaim]) -> Counter[str]:
    """Count how many claims get each verdict.

    A claim may have results on several devices, and several published values. Only its first
    result, judged against its first published value, is counted.
    """
    return Counter(
        one.verdict(one.results[0], one.claim["published"][0]).word
        if one.results
        else verdicts.UNTESTABLE
        for one in evaluated
    )


def _rests_on_a_tie(kind: str, values: list[MeasuredValue]) -> bool:
    """Return whether two neighbours are tied. An order with a step that is lost fails anyway."""
    decided = [(a, b) for a, b in pairwise(values) if not are_tied(a, b)]
    is_lost = kind == "order" and any(a.value > b.value for a, b in decided)
    return len(decided) < len(values) - 1 and not is_lost


def _why_left_out(result: ClaimResult) -> str:
    cell = max(result.unranked_cells, key=lambda cell: cell["n"])
    where = f"at n = {units.size(cell['n'])} on {units.with_origin(*machine(cell))}"
    return f"{label(cell)} {where} {unranked.explanation(cell)}"


def _place(result: ClaimResult) -> tuple[int, frozenset[str]]:
    """Return where a result was measured. A claim keeps one result for each such place.

    The number is 0 for the study's own cells, 2 for included cells and 1 for a mixture.
    """
    included = {"origin" in cell for cell in result.cells}
    return any(included) + all(included), frozenset(cell["device"] for cell in result.cells)


def _preference(result: ClaimResult) -> tuple[bool, int, int, str]:
    """Rank the results of one place: by current source, largest n, most sizes, then date."""
    is_current = not any(cell.get("source_changed") for cell in result.cells)
    last = max(cell.get("measured_at", "") for cell in result.cells)
    return is_current, result.sizes[-1], len(result.sizes), last


def _code_key(cell: Record) -> tuple[str, str, str]:
    return cell["backend"], cell["workload"], str(cell["protocol"])


def _at_the_largest(claim: Claim, series: list[Series]) -> list[MeasuredValue] | None:
    """Pick each operand's measurement at its largest usable size, or return None.

    Operands whose size ranges overlap are read at the same size. A measurement is never compared
    with itself.
    """
    spans = [operand["sizes"] for operand in claim["operands"]]
    chosen = []
    for (smallest, largest), own in zip(spans, series, strict=True):
        pairs = zip(spans, series, strict=True)
        alike = (other for (low, high), other in pairs if low <= largest and smallest <= high)
        if not (common := set(own).intersection(*alike)):
            return None
        chosen.append(own[max(common)])
    read = {
        (id(m.cell), operand["of"]) for m, operand in zip(chosen, claim["operands"], strict=True)
    }
    return chosen if len(read) == len(chosen) else None


def _result(value: float, half_width: float | None, chosen: list[MeasuredValue]) -> ClaimResult:
    return ClaimResult(value, interval(value, half_width), [{m.cell["n"]: m} for m in chosen])


def _value(claim: Claim, series: list[Series]) -> ClaimResult | None:
    chosen = _at_the_largest(claim, series)
    return _result(chosen[0].value, chosen[0].half_width, chosen) if chosen else None


def _ratio(claim: Claim, series: list[Series]) -> ClaimResult | None:
    chosen = _at_the_largest(claim, series)
    if not chosen or not chosen[1].value:
        return None
    above, below = chosen
    return _result(
        above.value / below.value, combined_half_width(above.half_width, below.half_width), chosen
    )


def _order(claim: Claim, series: list[Series]) -> ClaimResult | None:
    """Return the smallest ratio between one operand and the next."""
    chosen = _at_the_largest(claim, series)
    if not chosen or not all(measurement.value for measurement in chosen):
        return None
    steps = [
        _result(b.value / a.value, combined_half_width(a.half_width, b.half_width), chosen)
        for a, b in pairwise(chosen)
    ]
    narrowest = min(steps, key=lambda step: step.value or 0)
    ends = [step.interval for step in steps if step.interval]
    if len(ends) < len(steps):
        return narrowest._replace(interval=None)
    return narrowest._replace(interval=(min(low for low, _ in ends), min(high for _, high in ends)))


def _exponent(claim: Claim, series: list[Series]) -> ClaimResult | None:
    """Return the slope of a least-squares line through log(value) against log(n)."""
    own = {n: measurement for n, measurement in series[0].items() if measurement.value > 0}
    x = [math.log(n) for n in own]
    if len(set(x)) < 2:
        return None
    offsets = [log - statistics.fmean(x) for log in x]
    weights = [offset / sum(other**2 for other in offsets) for offset in offsets]
    weighted = list(zip(weights, own.values(), strict=True))
    slope = sum(weight * math.log(measurement.value) for weight, measurement in weighted)
    half_width = combined_half_width(
        *(m.half_width and weight * m.half_width for weight, m in weighted)
    )
    return ClaimResult(
        slope, None if half_width is None else (slope - half_width, slope + half_width), [own]
    )


def _crossover(claim: Claim, series: list[Series]) -> ClaimResult | None:
    """Return the n from which the second operand stays below the first.

    It is interpolated between the two measured sizes around it. Its interval runs between the
    nearest sizes at which the operands differ significantly.
    """
    first, second = series
    sizes = [n for n in first if n in second and first[n].value and second[n].value]
    if len(sizes) < 2:
        return None
    used = [{n: own[n] for n in sizes} for own in series]
    lead = {n: math.log(first[n].value / second[n].value) for n in sizes}
    behind = [n for n in sizes if lead[n] <= 0]
    if not behind or behind[-1] == sizes[-1]:
        return ClaimResult(None, None, used)
    before, after = behind[-1], sizes[sizes.index(behind[-1]) + 1]
    crossing = before * (after / before) ** (lead[before] / (lead[before] - lead[after]))
    significant = [n for n in sizes if not are_tied(first[n], second[n])]
    if not any(n >= after for n in significant):  # the second never wins
        return ClaimResult(None, None, used)
    low = max((n for n in significant if lead[n] < 0), default=sizes[0])
    high = min(n for n in significant if n >= after)
    return ClaimResult(crossing, (low, high), used)


_BY_KIND: dict[str, Callable[[Claim, list[Series]], ClaimResult | None]] = {
    "ratio": _ratio,
    "order": _order,
    "crossover": _crossover,
    "exponent": _exponent,
    "value": _value,
}
