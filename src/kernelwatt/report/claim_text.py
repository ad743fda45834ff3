"""Claims and their findings in words and figures, for both HTML and LaTeX."""

from collections.abc import Iterable

from kernelwatt.analysis.claims import Finding
from kernelwatt.analysis.groups import shown
from kernelwatt.records.claim import ANY_SIZE, QUANTITIES, Claim, Operand, Published
from kernelwatt.report import units

_JOINED_BY = {"ratio": " ÷ ", "order": " < ", "crossover": ", overtaken by "}


def what(claim: Claim) -> str:
    """Such as "slab, kernel time: cupy ÷ cuda"."""
    first = claim["sides"][0]
    shared = {key for key in ("of", "workload") if key not in _differing(claim["sides"])}
    quantity = QUANTITIES[first["of"]][0] * ("of" in shared)
    subject = ", ".join(filter(None, [first["workload"] * ("workload" in shared), quantity]))
    lead = "exponent in n of " * (claim["kind"] == "exponent")
    joined = _JOINED_BY.get(claim["kind"], "").join(sides(claim))
    return f"{subject}{': ' * bool(subject)}{lead}{joined}"


def sides(claim: Claim) -> list[str]:
    """Each by its backends, and by whatever tells it from the others."""
    return [_side(side, claim["sides"]) for side in claim["sides"]]


def figure(claim: Claim, value: float | None) -> str:
    if value is None:
        return "none"
    match claim["kind"]:
        case "crossover":
            return units.size(round(float(f"{value:.2g}")))
        case "exponent":
            return f"{value:.2f}".replace("-0.00", "0.00")
        case "value":
            return amount(value, _unit(claim))
    return f"{units.significant(value)}×"


def interval(claim: Claim, finding: Finding) -> str:
    if not finding.interval:
        return units.MISSING
    low, high = finding.interval
    return "exact" if low == high else f"{given(claim, low)} to {given(claim, high)}"


def given(claim: Claim, value: float) -> str:
    """As `figure`, but a size is not rounded, as it was not interpolated."""
    return units.size(round(value)) if claim["kind"] == "crossover" else figure(claim, value)


def published(claim: Claim, stated: Published) -> str:
    if claim["kind"] == "order":
        return "this order"
    text = given(claim, stated["value"])
    if claim["kind"] in ("ratio", "exponent") and not stated["parts"]:
        text = f"{stated['value']:,g}" + "×" * (claim["kind"] == "ratio")  # no digits are added
    return f"{stated['bound']} {text}".strip()


def parts(claim: Claim, values: list[float]) -> str:
    joiner = " ÷ " if claim["kind"] == "ratio" else ", "
    return joiner.join(amount(value, _unit(claim)) for value in values)


def where(finding: Finding) -> str:
    return " and ".join(dict.fromkeys(cell["device"] for cell in finding.cells))


def basis(claim: Claim, finding: Finding) -> str:
    """The device, the sizes and the marks, for where there is no room for more."""
    marks = {"origin": "measured elsewhere", "source_changed": "source changed"}
    own = (text for key, text in marks.items() if any(cell.get(key) for cell in finding.cells))
    return "; ".join([f"{where(finding)}, n = {sizes(claim, finding)}", *own])


def sizes(claim: Claim, finding: Finding) -> str:
    ends = dict.fromkeys(map(units.size, (finding.sizes[0], finding.sizes[-1])))
    return (" to " if claim["kind"] in ("crossover", "exponent") else " and ").join(ends)


def wanted_sizes(claim: Claim) -> str:
    """Those that it states, or "" if any will do."""
    spans = dict.fromkeys(
        tuple(side["sizes"]) for side in claim["sides"] if side["sizes"] != ANY_SIZE
    )
    return " and ".join(map(_span, spans))


def _span(ends: Iterable[int]) -> str:
    return " to ".join(map(units.size, dict.fromkeys(ends)))


def amount(value: float, unit: str) -> str:
    if unit == "%":
        return units.percent(value, 0)
    return units.prefixed(value, unit, 3, 0 if unit == "s" else 15) if unit else f"{value:.3g}"


def _unit(claim: Claim) -> str:
    return QUANTITIES[claim["sides"][0]["of"]][1]


def _differing(all_sides: list[Operand]) -> set[str]:
    first = dict(all_sides[0])
    return {key for side in all_sides for key, value in side.items() if value != first[key]}


def _side(side: Operand, all_sides: list[Operand]) -> str:
    params = {
        name: value
        for name, value in side["params"].items()
        if any(other["params"].get(name) != value for other in all_sides)
    }
    ranks = ", ".join(str(count or "n") for count in side["ranks"])
    traits = {
        "workload": side["workload"],
        "of": QUANTITIES[side["of"]][0],
        "precision": side["precision"],
        "params": ", ".join(f"{name} = {shown(value)[:20]}" for name, value in params.items()),
        "ranks": f"ranks = {ranks}" * bool(ranks),
        "protocol": side["protocol"],
        "device": side["device"].replace("auto", ""),
        "sizes": f"n = {_span(side['sizes'])}" * (side["sizes"] != ANY_SIZE),
    }
    told = [
        text for key, text in traits.items() if text and key in {*_differing(all_sides), "ranks"}
    ]
    name = "the best of " * (len(side["backends"]) > 1) + ", ".join(side["backends"])
    return f"{name} ({', '.join(told)})" if told else name
