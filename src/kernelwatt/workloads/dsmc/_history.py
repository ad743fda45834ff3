"""A run's means after every step, set against theory."""

import math
from typing import TYPE_CHECKING

import numpy as np

from kernelwatt.api.problem import Array
from kernelwatt.api.statistical_checks import check_mean
from kernelwatt.records.schema import Curve
from kernelwatt.workloads.dsmc._layout import SEPARATION
from kernelwatt.workloads.dsmc._theory import Means, relaxation

if TYPE_CHECKING:
    from kernelwatt.workloads.dsmc.problem import Dsmc

POINTS = 41
CLOSURE = 0.01
"""How far the theory's clock may be off for a molecule, whose velocities are not Maxwellian."""
CLOSURE_OF_MOMENT, CLOSURE_OF_RATE, CLOSURE_OF_TAIL = 0.035, 0.003, 0.006
MOMENT_DEVIATION, MOMENT_TAIL = 0.75, 15
"""Of one particle's share in the fourth moment, once the energy is fixed."""


class History:
    def __init__(self, problem: "Dsmc", tallies: Array) -> None:
        self._problem = problem
        self._theory = relaxation(problem.species, problem.temperature)
        sums = np.cumsum(np.pad(tallies[:, :SEPARATION], ((1, 0), (0, 0))), axis=0)
        self._sums = sums + np.array([0, problem.start_totals.fourth_powers, 0, 0])

    def measured(self, step: int) -> Means:
        collisions, fourth_powers, rotation, level = (self._sums[step] / self._problem.n).tolist()
        maxwellian = 15 * self._translation(rotation, level) ** 2
        return Means(2 * collisions, fourth_powers / maxwellian, rotation, level)

    def expected(self, step: float) -> Means:
        return self._theory(step * self._problem.collisions_a_step)

    def faults(self) -> list[str]:
        """At the first of the steps 1, 4, 16 and so on, and the last, that has any."""
        last = self._problem.steps
        for step in sorted({*(4**k for k in range(last.bit_length()) if 4**k < last), last}):
            if found := self._check_collisions(step) + self._check_relaxation(step):
                return [f"after step {step}, {fault}" for fault in found]
        return []

    def shown(self, means: Means) -> dict[str, float]:
        """As the answer gives them, with temperatures in kelvin."""
        p = self._problem
        shown = {"temperature": p.temperature * self._translation(means.rotation, means.level)}
        if quantum_k := p.species.vibration_k:
            shown["rotational_temperature"] = p.temperature * means.rotation
            shown["vibrational_temperature"] = means.level and quantum_k / math.log1p(
                1 / means.level
            )
        return shown | {"fourth_moment": means.fourth_moment}

    def curves(self) -> list[Curve]:
        p = self._problem
        steps = np.unique(np.linspace(0, p.steps, POINTS).round().astype(int)).tolist()
        measured = [self.shown(self.measured(step)) for step in steps]
        theory = [self.shown(self.expected(step)) for step in steps]
        names = [name for name in theory[0] if ("temperature" in name) == p.is_molecular]
        return [
            Curve(
                name=name,
                unit="K" * p.is_molecular,
                times_s=[step * p.dt for step in steps],
                measured=[point[name] for point in measured],
                theory=[point[name] for point in theory],
            )
            for name in names
        ]

    def _translation(self, rotation: float, level: float) -> float:
        return 1 - (rotation + self._problem.quantum * level) / 1.5

    def _check_collisions(self, step: int) -> list[str]:
        p = self._problem
        found, expected = self.measured(step).collisions, self.expected(step).collisions
        # Beside their own noise, collisions follow the noise in the cells' counts.
        variance = 2 * expected * (1 + 10 * p.collisions_a_step * p.cells / p.n)
        slack = 2 / p.n
        if p.species.starts_as_bkw:  # these collide up to 0.2% less in cells of a few particles
            slack += 0.01 * min(p.collisions_a_step, 1) * p.cells / p.n
        if p.is_molecular:  # the rate follows the temperature, and so its errors
            slack += CLOSURE_OF_RATE + 0.2 * min(self._lag, 1) + 1 / math.sqrt(p.n)
        what, deviation = "collisions a particle", math.sqrt(variance)
        return check_mean(what, found, expected, deviation, p.n, slack * expected, tail_scale=2)

    @property
    def _lag(self) -> float:
        """How far the method may fall behind the theory, as a cell's few particles meet again."""
        p = self._problem
        return p.collisions_a_step * p.cells / p.n

    def _check_relaxation(self, step: int) -> list[str]:
        p = self._problem
        found, expected, start = self.measured(step), self.expected(step), self.expected(0)
        stretch = 1 + self._lag + CLOSURE * p.is_molecular
        clocks = [self.expected(step * stretch**power) for power in (-1, -0.5, 0.5, 1)]
        # Until particles have mixed, each cell keeps the energy that it began with.
        unmixed = 2 * min(p.collisions_a_step, 1) * p.cells / p.n * (1 + step / 10) ** -1.5

        def check(name: str, deviation: float, tail: float, slack: float = 0) -> list[str]:
            mean = getattr(expected, name)
            slack += max(abs(getattr(other, name) - mean) for other in clocks)
            slack += (unmixed + 2 / p.n) * abs(mean - getattr(start, name))
            what = name.replace("_", " ")
            return check_mean(what, getattr(found, name), mean, deviation, p.n, slack, tail)

        if not p.is_molecular:
            return check("fourth_moment", MOMENT_DEVIATION, MOMENT_TAIL)
        # Early on a few molecules hold all of a mode's energy, each about kT of it.
        kick = 1 + 1 / p.quantum
        # Only the fastest of a cool gas excite a vibration, and they are the least Maxwellian.
        tail = CLOSURE_OF_TAIL * p.quantum**2 * expected.level
        return [
            *check(
                "fourth_moment", MOMENT_DEVIATION, MOMENT_TAIL, CLOSURE_OF_MOMENT + unmixed / 20
            ),
            *check("rotation", math.sqrt(2 * expected.rotation), 2),
            *check("level", math.sqrt(2 * kick * expected.level), 2 * kick, tail),
        ]
