"""Check a DSMC run: its conservation laws, its particles' positions and its gas's relaxation."""

import math

import numpy as np

from kernelwatt.api.problem import Array, Verdict
from kernelwatt.api.statistical_checks import check_mean
from kernelwatt.workloads.dsmc._layout import COLLISIONS, FOURTH_POWERS, SEPARATION, Result
from kernelwatt.workloads.dsmc._parameters import DsmcParameters
from kernelwatt.workloads.dsmc._position_checks import are_valid, check_positions
from kernelwatt.workloads.dsmc._relaxation_checks import RelaxationHistory
from kernelwatt.workloads.dsmc._totals import Totals, totals

EPSILONS_PER_COLLISION = 8
"""The rounding error that one collision may add to a conserved quantity, in machine epsilons."""


def check_run(p: DsmcParameters, run: Result) -> Verdict:
    """Return a run's answer and faults.

    The verdict also has the relaxation curves (the gas's mean properties against time), unless a
    check of the particles or the tallies failed first, or there is only one particle.
    """
    if not np.isfinite(run.tallies).all():
        return Verdict({}, ["a step's tallies are unwritten"])
    particles = run.fetch(run.particles)
    if particles.shape != p.start.shape or not are_valid(particles, p.box):
        return Verdict({}, ["a particle is missing, outside the box or has invalid values"])
    before, after = p.start_totals, totals(particles)
    collisions = 2 * float(run.tallies[:, COLLISIONS].sum()) / p.n
    energy = before.energy(p.quantum)
    energy_drift = abs(after.energy(p.quantum) - energy) / (energy or 1)
    momentum_drift = float(np.linalg.norm(after.momentum - before.momentum)) / p.n
    rounding = EPSILONS_PER_COLLISION * float(np.finfo(p.dtype).eps) * (1 + collisions)

    faults = check_positions(p.start, particles, p.box, p.steps, collisions)
    if energy_drift > rounding:
        faults.append(f"the energy changed by a fraction of {energy_drift:.2g}")
    # Rounding errors in the momentum add up like a random walk.
    if momentum_drift > 2 * rounding / math.sqrt(p.n * (1 + collisions)):
        faults.append(f"the mean velocity changed by {momentum_drift:.2g} thermal speeds")
    faults += _check_tallies(run.tallies, before, after, 50 * p.n * rounding)
    answer = {"collision_rate": collisions / (p.steps * p.dt)}
    drifts = {"energy_drift": energy_drift, "momentum_drift": momentum_drift}
    # The relaxation check needs valid tallies, and more than one particle.
    if faults or p.n == 1:
        return Verdict(answer | drifts, faults)

    history = RelaxationHistory(p, run.tallies)
    faults = history.faults() + _check_partners(run.tallies[-1], p.n)
    for axis, share in zip("xyz", after.squares / after.squares.sum(), strict=True):
        faults += check_mean(
            f"the thermal energy's share along {axis}", share, 1 / 3, 0.4, p.n, 0, 1
        )
    answer |= history.as_answer(history.measured(p.steps))
    return Verdict(answer | drifts, faults, curves=history.curves())


def _check_tallies(tallies: Array, before: Totals, after: Totals, allowed: float) -> list[str]:
    changes = (
        after.fourth_powers - before.fourth_powers,
        after.rotation - before.rotation,
        after.levels - before.levels,
    )
    if abs(tallies[:, FOURTH_POWERS:SEPARATION].sum(axis=0) - changes).max() > allowed:
        return ["the steps' tallies do not add up to the change in the particles' totals"]
    return []


def _check_partners(last: Array, n: int) -> list[str]:
    """Check that the two particles of each collision in the last step were in the same cell.

    `last` is that step's row of tallies. The mean squared distance between two random points in one
    cell is 0.5, in cell widths squared.
    """
    if not last[COLLISIONS]:
        return []
    independent = math.ceil(min(last[COLLISIONS], n / 2))
    mean = last[SEPARATION] / last[COLLISIONS]
    return check_mean("the squared distance of partners", mean, 0.5, 0.5, independent, 0.02)
