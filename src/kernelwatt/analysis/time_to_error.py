"""The time and energy that a Monte Carlo backend needs to reach a given standard error."""

from typing import NamedTuple

from kernelwatt.analysis import energy
from kernelwatt.analysis.groups import RecordsByCell
from kernelwatt.records.energy import Consumption
from kernelwatt.records.schema import Record

_KEYS = ("value", "standard_error", "target_error", "reference_standard_error", "reference_n")
SUSPICIOUS_ERROR_RATIO = 0.8
"""A standard error below this fraction of the reference's, at the same n, earns a warning."""


class Cost(NamedTuple):
    """The n, time and energy that one cell's backend would need to reach the target error."""

    cell: Record
    n: float
    seconds: float
    joules: float | None
    rank_by_joules: int | None = None

    @property
    def has_suspicious_error(self) -> bool:
        answer = self.cell["answer"]
        usual = answer["reference_standard_error"] * (answer["reference_n"] / self.cell["n"]) ** 0.5
        return bool(answer["standard_error"] < SUSPICIOUS_ERROR_RATIO * usual)


class TimeToError(NamedTuple):
    """The backends' costs of reaching one standard error."""

    target_error: float
    costs: list[Cost]
    """The costs in order of time, quickest first."""


def time_to_error(cells: list[Record], energies: RecordsByCell) -> TimeToError | None:
    """Extrapolate one setting's ok cells of one size, with an error that falls as 1 / √n.

    Return None if no answer holds an estimate with a standard error.
    """
    own = [cell for cell in cells if all(_is_number(cell.get("answer", {}).get(k)) for k in _KEYS)]
    own = [cell for cell in own if min(cell["answer"][key] for key in _KEYS[1:3]) > 0]
    if not own:
        return None
    target = own[0]["answer"]["target_error"]
    # A GPU's energy leaves out its host's, so it cannot be ranked against a CPU cell's.
    has_gpu_energy = any(energy.of_gpu(energies.of(cell), "kernel") for cell in own)
    read = energy.of_gpu if has_gpu_energy else energy.of_host
    unsorted = (_cost(cell, target, read(energies.of(cell), "kernel")) for cell in own)
    costs = sorted(unsorted, key=lambda cost: cost.seconds)
    joules = sorted(cost.joules for cost in costs if cost.joules)
    ranks = [joules.index(cost.joules) + 1 if cost.joules else None for cost in costs]
    return TimeToError(
        target, [c._replace(rank_by_joules=r) for c, r in zip(costs, ranks, strict=True)]
    )


def _cost(cell: Record, target: float, kernel: Consumption | None) -> Cost:
    ratio = cell["answer"]["standard_error"] / target
    runs = ratio * ratio
    joules = kernel["joules_per_unit"] * cell["work"] * runs if kernel else None
    return Cost(cell, cell["n"] * runs, cell["timing"]["kernel_s"] * runs, joules)


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and (value == 0 or 1e-60 < abs(value) < 1e60)
