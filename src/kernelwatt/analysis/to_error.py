"""What it costs a Monte Carlo backend to reach a given standard error."""

from typing import NamedTuple

from kernelwatt.analysis import energy
from kernelwatt.analysis.groups import Companions
from kernelwatt.records.schema import Record

_KEYS = ("value", "standard_error", "target_error", "reference_standard_error", "reference_n")
SURER = 0.8
"""A standard error below this share of the reference's, at one size, is pointed out."""


class Cost(NamedTuple):
    cell: Record
    n: float
    seconds: float
    joules: float | None
    rank_by_joules: int | None = None

    @property
    def claims_to_be_surer(self) -> bool:
        answer = self.cell["answer"]
        usual = answer["reference_standard_error"] * (answer["reference_n"] / self.cell["n"]) ** 0.5
        return bool(answer["standard_error"] < SURER * usual)


class ToError(NamedTuple):
    target_error: float
    costs: list[Cost]
    """The quickest first."""


def to_error(cells: list[Record], energies: Companions) -> ToError | None:
    """Of one setting's ok cells of one size. The error is taken to fall as 1 / √n."""
    own = [cell for cell in cells if all(_is_number(cell.get("answer", {}).get(k)) for k in _KEYS)]
    own = [cell for cell in own if min(cell["answer"][key] for key in _KEYS[1:3]) > 0]
    if not own:
        return None
    target = own[0]["answer"]["target_error"]
    costs = sorted((_cost(cell, target, energies) for cell in own), key=lambda cost: cost.seconds)
    joules = sorted(cost.joules for cost in costs if cost.joules)
    ranks = [joules.index(cost.joules) + 1 if cost.joules else None for cost in costs]
    return ToError(
        target, [c._replace(rank_by_joules=r) for c, r in zip(costs, ranks, strict=True)]
    )


def _cost(cell: Record, target: float, energies: Companions) -> Cost:
    ratio = cell["answer"]["standard_error"] / target
    runs, kernel = ratio * ratio, energy.loops(energies.of(cell)).get("kernel")
    joules = kernel["joules_per_unit"] * cell["work"] * runs if kernel else None
    return Cost(cell, cell["n"] * runs, cell["timing"]["kernel_s"] * runs, joules)


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and (value == 0 or 1e-60 < abs(value) < 1e60)
