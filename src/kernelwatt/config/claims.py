"""One item of a study's `claims`."""

import math
import re
from contextlib import suppress
from fractions import Fraction
from functools import partial
from typing import Any

from kernelwatt.api.errors import BadInput, quote
from kernelwatt.api.inputs import InputFile
from kernelwatt.catalog.entries import WorkloadEntry
from kernelwatt.catalog.params import recorded
from kernelwatt.config import parsers
from kernelwatt.config.experiment import workload_named
from kernelwatt.config.loader import Value
from kernelwatt.config.parameters import read_value
from kernelwatt.measure import sampling
from kernelwatt.names import MAX_SLUG_LENGTH, slug
from kernelwatt.records.claim import (
    ANY_SIZE,
    KINDS,
    QUANTITIES,
    Claim,
    ClaimKind,
    Operand,
    Published,
)

SIDE_KEYS = ("workload", "backend", "precision", "params", "n", "ranks", "protocol", "device", "of")
KEYS = ("name", "says", "source", "note", *KINDS, "published", "points", *SIDE_KEYS)
_EXAMPLES = {
    "ratio": "[numba_cuda, cuda]",
    "order": "[cub, thrust, cupy]",
    "crossover": "[numpy, cupy]",
    "exponent": "cuda",
    "value": "cuda",
}
_EXTREME, _ROOMY_N = 10**30, 2**20


def read_claim(item: Value, workloads: dict[str, WorkloadEntry]) -> Claim:
    keys = item.mapping(KEYS)
    if "name" not in keys:
        raise item.error("'name' is missing: add a line such as 'name: numba-against-cuda'")
    if not slug(name := keys["name"].text()) or len(name) > MAX_SLUG_LENGTH:
        raise keys["name"].error(
            f"a name needs a Latin letter or digit, and at most {MAX_SLUG_LENGTH}"
        )
    kinds = [kind for kind in KINDS if kind in keys]
    if len(kinds) != 1:
        raise item.error(f"a claim takes exactly one of {', '.join(KINDS)}")
    kind = kinds[0]
    sides = [_side(side, keys, workloads) for side in _sides(keys[kind], kind)]
    if kind == "crossover" and sides[0]["sizes"] != sides[1]["sizes"]:
        raise keys[kind].error("a crossover's two sides take the same n: state it beside 'name'")
    if len({QUANTITIES[side["of"]][1] for side in sides}) > 1:
        raise keys[kind].error("its sides are in different units: give them the same 'of'")
    if any(side in sides[:k] for k, side in enumerate(sides)):
        raise keys[kind].error("two of its sides are the same cells")
    if "points" in keys and kind not in ("crossover", "exponent"):
        raise keys["points"].error("only a crossover or an exponent is drawn: leave it out")
    texts = {key: keys[key].text() for key in ("says", "source", "note") if key in keys}
    return Claim(
        name=name,
        says=texts.get("says", name),
        source=texts.get("source", ""),
        note=texts.get("note", ""),
        kind=kind,
        sides=sides,
        published=_all_published(keys.get("published"), kind, item),
        points=_points(keys["points"]) if "points" in keys else {},
    )


def _sides(value: Value, kind: ClaimKind) -> list[Value]:
    if kind in ("exponent", "value"):
        return [value]
    sides = value.items()
    if len(sides) < 2 or (sides[2:] and kind != "order"):
        count = "two or more" if kind == "order" else "two"
        raise value.error(f"it takes {count} sides, as in '{kind}: {_EXAMPLES[kind]}'")
    return sides


def _side(item: Value, shared: dict[str, Value], workloads: dict[str, WorkloadEntry]) -> Operand:
    """Its own keys replace the claim's, but for `params`, which are merged."""
    own = item.mapping(SIDE_KEYS) if item.is_mapping else {"backend": item}
    keys = shared | own
    for key, example in (("workload", "slab"), ("backend", "cuda")):
        if key not in keys:
            raise item.error(f"'{key}' is missing: add one such as '{key}: {example}'")
    workload = workload_named(keys["workload"], workloads)

    def chosen(key: str, what: str, known: Any, default: str) -> str:
        read = partial(parsers.choice, what=what, known=known)
        return keys[key].parse(read) if key in keys else default

    backend = partial(parsers.choice, what=f"{workload.name} backend", known=workload.backends)
    precisions = workload.problem.precisions
    precision = partial(parsers.precision, known=precisions)
    backends = list(dict.fromkeys(name.parse(backend) for name in keys["backend"].items()))
    stated = keys["ranks"].items() if "ranks" in keys else []
    ranks = [count for counts in stated for count in counts.parse(parsers.ranks)] or [1]
    return Operand(
        workload=workload.name,
        backends=backends,
        precision=keys["precision"].parse(precision) if "precision" in keys else precisions[0],
        params=_params([k["params"] for k in (shared, own) if "params" in k], workload),
        ranks=ranks if any(workload.backends[name].has_ranks for name in backends) else [],
        protocol=chosen("protocol", "protocol", sampling.PROTOCOLS, "adaptive"),
        device=keys["device"].parse(parsers.device) if "device" in keys else "auto",
        sizes=keys["n"].parse(_span) if "n" in keys else ANY_SIZE,
        of=chosen("of", "quantity", QUANTITIES, "kernel_s"),
    )


def _params(stated: list[Value], workload: WorkloadEntry) -> dict[str, Any]:
    declared = workload.problem.parameters()
    given = {
        name: value.parse(partial(read_value, declared=declared[name], folder=value.file.parent))
        for own in stated
        for name, value in own.mapping(declared, "parameter").items()
    }
    params = {name: parameter.default for name, parameter in declared.items()} | given
    if files := {k: value.sha256 for k, value in given.items() if isinstance(value, InputFile)}:
        with suppress(BadInput):  # as in the cells, a file may overrule the others
            problem = workload.problem(_ROOMY_N, workload.problem.precisions[-1], **given)
            params = recorded(problem)
    return {name: value for name, value in (params | files).items() if value is not None}


def _span(text: str) -> list[int]:
    ends = [parsers.size(end.strip()) for end in text.split("..", 1)]
    if ends[0] > ends[-1]:
        raise BadInput(f"the range {quote(text)} runs backwards: put the smaller size first")
    return [ends[0], ends[-1]]


def _all_published(value: Value | None, kind: ClaimKind, claim: Value) -> list[Published]:
    if kind == "order":
        if value and value.is_mapping:
            raise value.error("an order has no value: give just the hardware, as 'published: A100'")
        names = [item.text() for item in value.items()] if value else [""]
        return [Published(hardware=", ".join(names), value=1, bound=">", parts=[])]
    if value is None:
        raise claim.error("'published' is missing: add a line such as 'published: {A100: 1.5}'")
    stated = (
        [(key.text(), own) for key, own in value.pairs()] if value.is_mapping else [("", value)]
    )
    return [own.parse(partial(_published, hardware=name, kind=kind)) for name, own in stated]


def _published(text: str, hardware: str, kind: ClaimKind) -> Published:
    """22, 22x, 10%, < 3, or 206 / 76."""
    found = re.fullmatch(r"([<>]=?|[≤≥]|)\s*(.*)", text, re.DOTALL)
    assert found
    bound = {"<=": "≤", ">=": "≥"}.get(found[1], found[1])
    parts = [_figure(part.strip()) for part in found[2].split("/", 1)]
    if parts[1:] and kind != "ratio":
        raise BadInput(f"{quote(text)} is a quotient, which only a ratio takes")
    if bound and kind == "crossover":
        raise BadInput(f"{quote(text)} is a bound, but a crossover takes a size")
    if kind != "exponent" and min(parts) <= 0 and (kind, bound, parts) != ("value", ">", [0]):
        raise BadInput(f"{quote(text)} must be above zero")
    value = parts[0] / math.prod(parts[1:])
    return Published(hardware=hardware, value=value, bound=bound, parts=parts if parts[1:] else [])


def _figure(text: str) -> float:
    scale = Fraction(1, 100) if text.endswith("%") else 1
    value = parsers.number(re.sub(r"(?<=\d)\s*[%x×]$", "", text)) * scale
    if value and not Fraction(1, _EXTREME) < abs(value) < _EXTREME:
        raise BadInput(f"{quote(text)} is out of range: write a number from 1e-30 to 1e30")
    return float(value)


def _points(value: Value) -> dict[str, list[tuple[int, float]]]:
    def positive(text: str) -> float:
        return _published(text, "", "crossover")["value"]

    return {
        label.text(): sorted((n.parse(parsers.size), y.parse(positive)) for n, y in own.pairs())
        for label, own in value.pairs()
    }
