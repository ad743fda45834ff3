"""The rule that judges our value against a published one. See docs/reference/claims.md."""

import math
import operator
from typing import NamedTuple

from kernelwatt.analysis.compare.ratios import SAME_WITHIN
from kernelwatt.records.claim import ClaimKind, Published

HOLDS, OTHER_MAGNITUDE = "holds", "same direction, different magnitude"
FAILS, UNTESTABLE = "does not hold", "not testable here"
VERDICTS = (HOLDS, OTHER_MAGNITUDE, FAILS, UNTESTABLE)
FACTOR, CROSSOVER_FACTOR, EXPONENT_WITHIN = 1.25, 2, 0.2
"""How far our value may lie from the published one for a claim to hold.

A ratio or a plain value may differ by `FACTOR`, and a crossover's size by `CROSSOVER_FACTOR`. An
exponent may differ by plus or minus `EXPONENT_WITHIN`.
"""
_TIED = "the two are tied"
_BOUNDS = {"<": operator.lt, "≤": operator.le, ">": operator.gt, "≥": operator.ge}


class ClaimVerdict(NamedTuple):
    """One of `VERDICTS`, with a remark if it needs one."""

    word: str
    remark: str = ""


def verdict(
    kind: ClaimKind,
    value: float,
    interval: tuple[float, float] | None,
    published: Published,
    is_tied: bool = False,
) -> ClaimVerdict:
    """Judge a value and its 95% interval against the published value.

    `is_tied` says that the operands of a ratio, or two neighbours in an order, are tied. A tie
    never confirms a direction.
    """
    low, high = interval or (value, value)
    if kind == "order":
        if is_tied:
            return ClaimVerdict(FAILS if high <= 1 + SAME_WITHIN else UNTESTABLE, _TIED)
        return ClaimVerdict(HOLDS if value > 1 else FAILS)
    word = _word(kind, value, published)
    within = min(max(published["value"], low), high)  # a wide interval may leap over HOLDS
    reached = {word, *(_word(kind, end, published) for end in (low, within, high))}
    if {HOLDS, FAILS} <= reached:
        return ClaimVerdict(UNTESTABLE, "the interval is too wide to tell")
    if is_tied and word != HOLDS:
        return ClaimVerdict(UNTESTABLE if HOLDS in reached else FAILS, _TIED)
    if is_tied and _word(kind, 1, published) != HOLDS:
        return ClaimVerdict(UNTESTABLE, _TIED)
    return ClaimVerdict(word, "the interval reaches another verdict" if reached != {word} else "")


def _word(kind: ClaimKind, ours: float, published: Published) -> str:
    theirs = published["value"]
    if kind == "crossover":
        return HOLDS if _is_near(ours, theirs, CROSSOVER_FACTOR) else OTHER_MAGNITUDE
    direction = _direction(kind, theirs)
    agrees = direction != 0 and direction == _direction(kind, ours)
    if bound := published["bound"]:
        if _BOUNDS[bound](ours, theirs):
            return HOLDS
        agrees &= direction == (-1 if bound in "<≤" else 1)  # "< 3" claims no direction
    elif kind == "exponent":
        if abs(ours - theirs) <= EXPONENT_WITHIN:
            return HOLDS
    elif _is_near(ours, theirs, FACTOR) and (agrees or direction == 0):
        return HOLDS
    return OTHER_MAGNITUDE if agrees else FAILS


def _is_near(ours: float, theirs: float, factor: float) -> bool:
    return theirs / factor <= ours <= theirs * factor


def _direction(kind: ClaimKind, value: float) -> int:
    """Return 1 for a rise, -1 for a fall, and 0 for neither. A plain value has no direction."""
    if kind == "exponent":
        return int(math.copysign(abs(value) > EXPONENT_WITHIN, value))
    if kind == "value" or _is_near(value, 1, 1 + SAME_WITHIN):
        return 0
    return 1 if value > 1 else -1
