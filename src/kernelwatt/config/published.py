"""Read the values that a claim's source reports: its `published` and `points`."""

import math
import re
from fractions import Fraction
from functools import partial

from kernelwatt.api.errors import BadInput, quote
from kernelwatt.config import parsers
from kernelwatt.config.loader import Value
from kernelwatt.records.claim import ClaimKind, Published

_MAX_MAGNITUDE = 10**30


def read_published(value: Value, kind: ClaimKind) -> list[Published]:
    """Read one value, or values by hardware such as {A100: 1.5, V100: 2}."""
    pairs = [(key.text(), own) for key, own in value.pairs()] if value.is_mapping else [("", value)]
    return [own.parse(partial(_parse, hardware=name, kind=kind)) for name, own in pairs]


def read_published_order(value: Value | None) -> list[Published]:
    """Read `published` for an `order` claim, where it names only the hardware.

    The value is always "> 1": each operand divided by the one before it must exceed 1.
    """
    if value and value.is_mapping:
        raise value.error("an order has no value: give just the hardware, as 'published: A100'")
    names = [item.text() for item in value.items()] if value else []
    return [Published(hardware=", ".join(names), value=1, bound=">", parts=[])]


def read_points(value: Value) -> dict[str, list[tuple[int, float]]]:
    """Read series such as {MPI: {2: 0.1, 4: 0.2}} into (n, value) pairs, sorted by n."""

    def positive(text: str) -> float:
        return _parse(text, "", "crossover")["value"]

    return {
        label.text(): sorted((n.parse(parsers.size), y.parse(positive)) for n, y in series.pairs())
        for label, series in value.pairs()
    }


def _parse(text: str, hardware: str, kind: ClaimKind) -> Published:
    """Parse a value such as 22, 22x or 10%, a bound such as < 3, or a quotient such as 206 / 76."""
    found = re.fullmatch(r"([<>]=?|[≤≥]|)\s*(.*)", text, re.DOTALL)
    assert found
    bound = {"<=": "≤", ">=": "≥"}.get(found[1], found[1])
    parts = [_number(part.strip()) for part in found[2].split("/", 1)]
    if parts[1:] and kind != "ratio":
        raise BadInput(f"{quote(text)} is a quotient, which only a ratio takes")
    if bound and kind == "crossover":
        raise BadInput(f"{quote(text)} is a bound, but a crossover takes a size")
    if kind != "exponent" and min(parts) <= 0 and (kind, bound, parts) != ("value", ">", [0]):
        raise BadInput(f"{quote(text)} must be above zero")
    value = parts[0] / math.prod(parts[1:])
    return Published(hardware=hardware, value=value, bound=bound, parts=parts if parts[1:] else [])


def _number(text: str) -> float:
    scale = Fraction(1, 100) if text.endswith("%") else 1
    value = parsers.number(re.sub(r"(?<=\d)\s*[%x×]$", "", text)) * scale
    if value and not Fraction(1, _MAX_MAGNITUDE) < abs(value) < _MAX_MAGNITUDE:
        raise BadInput(f"{quote(text)} is out of range: write a number from 1e-30 to 1e30")
    return float(value)
