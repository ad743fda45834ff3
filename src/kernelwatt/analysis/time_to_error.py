"""The time and energy that a Monte Carlo backend needs to reach a given standard error."""

import math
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
        error = self.cell["answer"]["standard_error"]
        return bool(error < SUSPICIOUS_ERROR_RATIO * self._reference_error)

    @property
    def has_reference_error(self) -> bool:
        """Whether the standard error is just the reference's, scaled to the cell's n."""
        return math.isclose(self.cell["answer"]["standard_error"], self._reference_error)

    @property
    def _reference_error(self) -> float:
        answer = self.cell["answer"]
        scale = math.sqrt(max(answer["reference_n"], 0) / self.cell["n"])
        return float(answer["reference_standard_error"] * scale)


class TimeToError(NamedTuple):
    """The backends' costs of reaching one standard error."""

    target_error: float
    costs: list[Cost]
    """The costs in order of time, quickest first."""
    is_whole_pass_energy: bool
    """Whether the energies are those of whole passes, because some cell has none for its kernel."""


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

    measured, is_whole_pass = _energies(own, measurements)
    by_energy = rank(scaled(joules, joules.cell["work"]) for joules in measured)
    energies = {id(place.cell): place for place in by_energy.places}
    places = rank(scaled(measurements.kernel(cell)) for cell in own).places
    costs = [Cost(p, energies.get(id(p.cell)), p.cell["n"] * runs[id(p.cell)]) for p in places]
    return TimeToError(target, costs, is_whole_pass)


def _energies(cells: list[Record], measurements: Measurements) -> tuple[list[MeasuredValue], bool]:
    """Return energies that may be ranked together, and whether they are those of whole passes."""
    # A GPU's energy leaves out its host's, so it cannot be ranked against a CPU cell's.
    for quantities in (GPU_ENERGIES, HOST_ENERGIES):
        of_kernels, of_passes = (
            {id(cell): joules for cell in cells if (joules := measurements.read(cell, quantity))}
            for quantity in quantities
        )
        if of_passes.keys() - of_kernels.keys():
            return list(of_passes.values()), True
        if of_kernels:
            return list(of_kernels.values()), False
    return [], False


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and (value == 0 or 1e-60 < abs(value) < 1e60)
