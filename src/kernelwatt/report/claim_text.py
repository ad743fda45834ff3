"""Put claims and their results into words, for both HTML and LaTeX."""

from collections.abc import Iterable

from kernelwatt.analysis import units
from kernelwatt.analysis.claims.evaluation import ClaimResult
from kernelwatt.analysis.groups import param_text
from kernelwatt.records.claim import ANY_SIZE, QUANTITIES, Claim, Operand, Published
from kernelwatt.records.schema import Record

_JOINED_BY = {"ratio": " ÷ ", "order": " < ", "crossover": ", overtaken by "}


def what(claim: Claim) -> str:
    """Describe what the claim computes, such as "slab, kernel time: cupy ÷ cuda"."""
    first = claim["operands"][0]
    differing = _differing(claim["operands"])
    shared = {"workload": first["workload"], "of": QUANTITIES[first["of"]][0]}
    subject = ", ".join(text for key, text in shared.items() if key not in differing)
    text = _JOINED_BY.get(claim["kind"], "").join(operands(claim))
    if claim["kind"] == "exponent":
        text = f"exponent in n of {text}"
    return f"{subject}: {text}" if subject else text


def operands(claim: Claim) -> list[str]:
    """Name each operand by its backends, and by whatever distinguishes it from the others."""
    return [_operand(operand, claim["operands"]) for operand in claim["operands"]]


def value_text(claim: Claim, value: float | None) -> str:
    """Format a result's value. A crossover's size is interpolated, so it gets two digits."""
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


def interval(claim: Claim, result: ClaimResult) -> str:
    """Format a result's 95% interval."""
    if not result.interval:
        return units.MISSING
    low, high = result.interval
    return "exact" if low == high else f"{stated_value(claim, low)} to {stated_value(claim, high)}"


def stated_value(claim: Claim, value: float) -> str:
    """Format a value that a study or a publication states.

    Unlike `value_text`, this does not round a crossover's size, which was not interpolated.
    """
    return units.size(round(value)) if claim["kind"] == "crossover" else value_text(claim, value)


def published(claim: Claim, stated: Published) -> str:
    """Format a published value, with its bound if it has one."""
    if claim["kind"] == "order":
        return "this order"
    text = stated_value(claim, stated["value"])
    if claim["kind"] in ("ratio", "exponent") and not stated["parts"]:
        text = f"{stated['value']:,g}"  # as published, with no digits added
        if claim["kind"] == "ratio":
            text += "×"
    return f"{stated['bound']} {text}".strip()


def operand_values(claim: Claim, values: list[float]) -> str:
    """Format the values that a ratio or an order was computed from."""
    joiner = " ÷ " if claim["kind"] == "ratio" else ", "
    return joiner.join(amount(value, _unit(claim)) for value in values)


def where(result: ClaimResult) -> str:
    """Name the devices that a result was measured on."""
    return " and ".join(dict.fromkeys(cell["device"] for cell in result.cells))


def basis(claim: Claim, result: ClaimResult) -> str:
    """Summarise a result's devices, sizes and caveats in one short line."""
    return "; ".join([f"{where(result)}, n = {sizes(claim, result)}", *caveats(result.cells)])


def caveats(cells: list[Record]) -> list[str]:
    """Return what a paper must say of a value that comes from these cells."""
    marks = {"origin": "measured elsewhere", "source_changed": "source changed"}
    marks["prepares"] = "with preparation outside the run"
    return [text for key, text in marks.items() if any(cell.get(key) for cell in cells)]


def unit(claim: Claim) -> str:
    """Return the unit of the claim's plain value, such as "s". A ratio and a share have none."""
    return {"value": _unit(claim).strip("%"), "crossover": "n"}.get(claim["kind"], "")


def sizes(claim: Claim, result: ClaimResult) -> str:
    """Format the sizes that a result was measured at."""
    ends = dict.fromkeys(map(units.size, (result.sizes[0], result.sizes[-1])))
    return (" to " if claim["kind"] in ("crossover", "exponent") else " and ").join(ends)


def wanted_sizes(claim: Claim) -> str:
    """Format the sizes that the claim asks for, or return "" if any size will do."""
    spans = dict.fromkeys(
        tuple(operand["sizes"]) for operand in claim["operands"] if operand["sizes"] != ANY_SIZE
    )
    return " and ".join(map(_span, spans))


def _span(ends: Iterable[int]) -> str:
    return " to ".join(map(units.size, dict.fromkeys(ends)))


def amount(value: float, unit: str) -> str:
    """Format a quantity in the given unit."""
    if unit == "%":
        return units.percent(value, 0)
    return units.prefixed(value, unit, 3, 0 if unit == "s" else 15) if unit else f"{value:.3g}"


def _unit(claim: Claim) -> str:
    return QUANTITIES[claim["operands"][0]["of"]][1]


def _differing(all_operands: list[Operand]) -> set[str]:
    first = dict(all_operands[0])
    return {
        key for operand in all_operands for key, value in operand.items() if value != first[key]
    }


def _operand(operand: Operand, all_operands: list[Operand]) -> str:
    params = {
        name: value
        for name, value in operand["params"].items()
        if any(other["params"].get(name) != value for other in all_operands)
    }
    ranks = ", ".join(str(count or "n") for count in operand["ranks"])
    threads = ", ".join(map(str, filter(None, operand["threads"])))
    traits = {
        "workload": operand["workload"],
        "of": QUANTITIES[operand["of"]][0],
        "precision": operand["precision"],
        "params": ", ".join(f"{name} = {param_text(value)[:20]}" for name, value in params.items()),
        "ranks": f"ranks = {ranks}" if ranks else "",
        "threads": f"threads = {threads}" if threads else "",
        "protocol": operand["protocol"],
        "device": operand["device"].replace("auto", ""),
        "sizes": f"n = {_span(operand['sizes'])}" if operand["sizes"] != ANY_SIZE else "",
    }
    details = [
        text
        for key, text in traits.items()
        if text and key in {*_differing(all_operands), "ranks", "threads"}
    ]
    name = ", ".join(operand["backends"])
    if len(operand["backends"]) > 1:
        name = f"the best of {name}"
    return f"{name} ({', '.join(details)})" if details else name
