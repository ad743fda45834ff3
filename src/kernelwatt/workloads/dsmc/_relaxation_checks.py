"""Check the gas's relaxation, which is its approach to equilibrium, against kinetic theory.

The quantities compared are the fields of `_theory.Means`, such as the mean rotational energy.
"""

import math

import numpy as np

from kernelwatt.api.problem import Array
from kernelwatt.api.statistical_checks import check_mean
from kernelwatt.records.schema import Curve
from kernelwatt.workloads.dsmc._layout import SEPARATION
from kernelwatt.workloads.dsmc._parameters import DsmcParameters
from kernelwatt.workloads.dsmc._theory import Means, relaxation

POINTS = 41
"""The most points in a relaxation curve."""
TIME_TOLERANCE = 0.01
"""The relative error allowed in the theory's time scale for a molecular gas.

The theory assumes that the velocities stay Maxwellian, which is only approximately true.
"""
MOMENT_TOLERANCE, RATE_TOLERANCE, VIBRATION_TOLERANCE = 0.035, 0.003, 0.006
"""The errors allowed because the theory assumes Maxwellian velocities in a molecular gas.

They apply to the fourth moment, the collision rate and the mean vibrational level, in that order.
"""
MOMENT_DEVIATION, MOMENT_TAIL = 0.75, 15
"""The standard deviation and tail scale of one particle's term in the fourth moment.

The tail scale is the decay length of the distribution's exponential tail (see `check_mean`). Both
values hold for a gas whose total energy is fixed.
"""


class RelaxationHistory:
    """The gas's mean properties over time, from running totals of each step's collision sums."""

    def __init__(self, problem: DsmcParameters, tallies: Array) -> None:
        self._problem = problem
        self._theory = relaxation(problem.species, problem.temperature)
        sums = np.cumsum(np.pad(tallies[:, :SEPARATION], ((1, 0), (0, 0))), axis=0)
        self._sums = sums + np.array([0, problem.start_totals.fourth_powers, 0, 0])

    def measured(self, step: int) -> Means:
        """Return the run's means after `step` steps."""
        collisions, fourth_powers, rotation, level = (self._sums[step] / self._problem.n).tolist()
        maxwellian = 15 * self._translation(rotation, level) ** 2
        return Means(2 * collisions, fourth_powers / maxwellian, rotation, level)

    def expected(self, step: float) -> Means:
        """Return the theory's means after `step` steps."""
        return self._theory(step * self._problem.collisions_per_step)

    def faults(self) -> list[str]:
        """Check steps 1, 4, 16, ... and the last. Return the faults of the first step to fail."""
        last = self._problem.steps
        for step in sorted({*(4**k for k in range(last.bit_length()) if 4**k < last), last}):
            if found := self._check_collisions(step) + self._check_relaxation(step):
                return [f"after step {step}, {fault}" for fault in found]
        return []

    def as_answer(self, means: Means) -> dict[str, float]:
        """Convert means to the entries of the answer, with temperatures in kelvin."""
        p = self._problem
        as_answer = {"temperature": p.temperature * self._translation(means.rotation, means.level)}
        if quantum_k := p.species.vibration_k:
            as_answer["rotational_temperature"] = p.temperature * means.rotation
            as_answer["vibrational_temperature"] = means.level and quantum_k / math.log1p(
                1 / means.level
            )
        return as_answer | {"fourth_moment": means.fourth_moment}

    def curves(self) -> list[Curve]:
        """Return the measured and the theoretical values against time, for the report to plot.

        A molecular gas has a curve for each of its three temperatures. An atomic gas has one curve,
        for the fourth moment.
        """
        p = self._problem
        steps = np.unique(np.linspace(0, p.steps, POINTS).round().astype(int)).tolist()
        measured = [self.as_answer(self.measured(step)) for step in steps]
        theory = [self.as_answer(self.expected(step)) for step in steps]
        names = [name for name in theory[0] if ("temperature" in name) == p.is_molecular]
        return [
            Curve(
                name=name,
                unit="K" if p.is_molecular else "",
                times_s=[step * p.dt for step in steps],
                measured=[point[name] for point in measured],
                theory=[point[name] for point in theory],
            )
            for name in names
        ]

    def _translation(self, rotation: float, level: float) -> float:
        """Return the translational temperature, relative to the start, by energy conservation."""
        return 1 - (rotation + self._problem.quantum * level) / 1.5

    def _check_collisions(self, step: int) -> list[str]:
        p = self._problem
        found, expected = self.measured(step).collisions, self.expected(step).collisions
        # The variance has two sources: collisions are random, and so is each cell's particle count.
        variance = 2 * expected * (1 + 10 * p.collisions_per_step * p.cells / p.n)
        slack = 2 / p.n
        # The gas with a BKW start (maxwell) collides up to 0.2% less often if cells hold few
        # particles.
        if p.species.starts_as_bkw:
            slack += 0.01 * min(p.collisions_per_step, 1) * p.cells / p.n
        # The collision rate depends on the temperature, so errors in the temperature affect it too.
        if p.is_molecular:
            slack += RATE_TOLERANCE + 0.2 * min(self._lag, 1) + 1 / math.sqrt(p.n)
        what, deviation = "collisions per particle", math.sqrt(variance)
        return check_mean(what, found, expected, deviation, p.n, slack * expected, tail_scale=2)

    @property
    def _lag(self) -> float:
        """The fraction by which the simulation may relax more slowly than the theory.

        A cell has few particles, so the same pairs collide repeatedly, unlike in an infinite gas.
        """
        p = self._problem
        return p.collisions_per_step * p.cells / p.n

    def _check_relaxation(self, step: int) -> list[str]:
        p = self._problem
        found, expected, start = self.measured(step), self.expected(step), self.expected(0)
        stretch = 1 + self._lag + TIME_TOLERANCE * p.is_molecular
        clocks = [self.expected(step * stretch**power) for power in (-1, -0.5, 0.5, 1)]
        # Until the particles have mixed, each cell keeps the energy that it started with.
        unmixed = 2 * min(p.collisions_per_step, 1) * p.cells / p.n * (1 + step / 10) ** -1.5

        def check(name: str, deviation: float, tail: float, slack: float = 0) -> list[str]:
            mean = getattr(expected, name)
            slack += max(abs(getattr(other, name) - mean) for other in clocks)
            slack += (unmixed + 2 / p.n) * abs(mean - getattr(start, name))
            what = name.replace("_", " ")
            return check_mean(what, getattr(found, name), mean, deviation, p.n, slack, tail)

        if not p.is_molecular:
            return check("fourth_moment", MOMENT_DEVIATION, MOMENT_TAIL)
        # Early in a run, a few molecules hold all the energy of an internal mode, about kT each.
        # `kick` estimates the vibrational level of such a molecule.
        kick = 1 + 1 / p.quantum
        # In a cool gas only the fastest molecules excite vibration, and that tail of the
        # distribution is the least Maxwellian part.
        tail = VIBRATION_TOLERANCE * p.quantum**2 * expected.level
        return [
            *check("fourth_moment", MOMENT_DEVIATION, MOMENT_TAIL, MOMENT_TOLERANCE + unmixed / 20),
            *check("rotation", math.sqrt(2 * expected.rotation), 2),
            *check("level", math.sqrt(2 * kick * expected.level), 2 * kick, tail),
        ]
