"""The scattering workload, and the check of its three counts."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

from kernelwatt.api.errors import BadInput
from kernelwatt.api.problem import Demand, MonteCarlo, Verdict, choice_parameter, parameter
from kernelwatt.api.statistical_checks import check_count
from kernelwatt.workloads.scattering._doubling import solve

FATES = ("reflected", "transmitted", "absorbed")
REFLECTED, TRANSMITTED, ABSORBED = range(3)
ROUNDING = {"f32": 5e-6, "f64": 2e-7}
"""How far rounding, in a backend or in the solver, may move a fraction. In f64 it is the
solver's, which reaches 1e-7 in the thickest slab."""


class Medium(NamedTuple):
    """The parameters as the kernels take them, in the order of `Medium` in _photon.cuh."""

    tau: Any
    absorption: Any
    """1 − albedo. In f32 the albedo itself would be too coarse for thousands of collisions."""
    peak: Any
    """The size of g."""
    gap: Any
    """1 − peak."""
    sign: Any
    """Of g."""


@dataclass(frozen=True)
class Scattering(MonteCarlo):
    """Follow n photons through a slab that scatters and absorbs them, until each has ended."""

    unit = "photon"

    tau: float = parameter(2.0, 0, 100, "optical depth of the slab")
    albedo: float = parameter(0.9, 0, 1, "chance that a collision scatters")
    g: float = parameter(0.75, -1, 1, "Henyey-Greenstein asymmetry, but not −1 or 1 itself")
    source: str = choice_parameter("source", ("beam", "emission"))

    def __post_init__(self) -> None:
        if abs(self.g) >= 1:
            raise BadInput(
                f"g is {self.g:g}, where the Henyey-Greenstein function is undefined: write a"
                " number between -1 and 1"
            )

    @property
    def emits(self) -> bool:
        return self.source == "emission"

    @property
    def medium(self) -> Medium:
        peak, sign = abs(self.g), -1 if self.g < 0 else 1
        return Medium(*map(self.dtype, (self.tau, 1 - self.albedo, peak, 1 - peak, sign)))

    @property
    def demand(self) -> Demand:
        return Demand(
            written_bytes=8 * len(FATES),
            bound_by="the generator's integer arithmetic, special functions and divergence",
        )

    def miniature(self) -> Self:
        return replace(super().miniature(), tau=min(self.tau, 2.0))

    def check(self, result: Any) -> Verdict:
        """`result` is a count for each of `FATES`."""
        counts = dict(zip(FATES, map(int, result), strict=True))
        if min(counts.values()) < 0:
            return Verdict({}, ["a count is unwritten"])
        if (ended := sum(counts.values())) != self.n:
            return Verdict({}, [f"{ended} photons ended, but {self.n} set out"])
        fractions, error = solve(self.tau, self.albedo, self.g, self.emits)
        expected = dict(zip(FATES, fractions, strict=True))
        slack = ROUNDING[self.precision] + error
        faults = [
            fault
            for fate, count in counts.items()
            for fault in check_count(fate, count, self.n, expected[fate], slack)
        ]
        answer = {fate: count / self.n for fate, count in counts.items()}
        answer |= {f"expected_{fate}": fraction for fate, fraction in expected.items()}
        return Verdict(answer | {"solver_error": error}, faults)
