"""The time and energy that a Monte Carlo backend needs to reach a given standard error."""

from typing import NamedTuple

from kernelwatt.analysis.measurements import (
    GPU_ENERGIES,
    HOST_ENERGIES,
    MeasuredValue,
    Measurements,
)
from kernelwatt.analysis.ranking import Place, rank
from kernelwatt.records.schema import Record

_KEYS = ("value", "standard_error", "target_error", "reference_standard_error", "reference_n")
SUSPICIOUS_ERROR_RATIO = 0.8
"""A standard error below this fraction of the reference's, at the same n, earns a warning."""


class Cost(NamedTuple):
    """The n, time and energy that one cell's backend would need to reach the target error."""

    time: Place
    energy: Place | None
    n: float

    @property
    def cell(self) -> Record:
        return self.time.cell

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


def time_to_error(cells: list[Record], measurements: Measurements) -> TimeToError | None:
    """Extrapolate one setting's ok cells of one size, with an error that falls as 1 / √n.

    Return None if no answer holds an estimate with a standard error.
    """
    own = [cell for cell in cells if all(_is_number(cell.get("answer", {}).get(k)) for k in _KEYS)]
    own = [cell for cell in own if min(cell["answer"][key] for key in _KEYS[1:3]) > 0]
    if not own:
        return None
    target = own[0]["answer"]["target_error"]
    runs = {id(cell): (cell["answer"]["standard_error"] / target) ** 2 for cell in own}

    def scaled(measured: MeasuredValue, factor: float = 1) -> MeasuredValue:
        return measured._replace(value=measured.value * factor * runs[id(measured.cell)])

    # A GPU's energy leaves out its host's, so it cannot be ranked against a CPU cell's.
    of_gpus, of_hosts = (
        [joules for cell in own if (joules := measurements.read(cell, quantities[0]))]
        for quantities in (GPU_ENERGIES, HOST_ENERGIES)
    )
    by_energy = rank(scaled(joules, joules.cell["work"]) for joules in of_gpus or of_hosts)
    energies = {id(place.cell): place for place in by_energy.places}
    places = rank(scaled(measurements.kernel(cell)) for cell in own).places
    return TimeToError(
        target, [Cost(p, energies.get(id(p.cell)), p.cell["n"] * runs[id(p.cell)]) for p in places]
    )


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and (value == 0 or 1e-60 < abs(value) < 1e60)
