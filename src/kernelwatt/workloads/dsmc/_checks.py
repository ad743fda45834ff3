"""Judge a run: what it conserves, where its particles are, and how its gas relaxes."""

import math
from typing import TYPE_CHECKING

import numpy as np

from kernelwatt.api.problem import Array, Verdict
from kernelwatt.api.statistical_checks import check_mean
from kernelwatt.workloads.dsmc._flight import are_possible, check_flight
from kernelwatt.workloads.dsmc._history import History
from kernelwatt.workloads.dsmc._layout import COLLISIONS, FOURTH_POWERS, SEPARATION, Run
from kernelwatt.workloads.dsmc._totals import Totals, totals

if TYPE_CHECKING:
    from kernelwatt.workloads.dsmc.problem import Dsmc

ROUNDINGS = 8
"""How many units of rounding a collision may add to what it conserves."""


def judge(p: "Dsmc", run: Run) -> Verdict:
    if not np.isfinite(run.tallies).all():
        return Verdict({}, ["a step's tallies are unwritten"])
    particles = run.fetch(run.particles)
    if particles.shape != p.start.shape or not are_possible(particles, p.box):
        return Verdict({}, ["a particle is missing, outside the box or impossible"])
    before, after = p.start_totals, totals(particles)
    collisions = 2 * float(run.tallies[:, COLLISIONS].sum()) / p.n
    energy = before.energy(p.quantum)
    energy_drift = abs(after.energy(p.quantum) - energy) / (energy or 1)
    momentum_drift = float(np.linalg.norm(after.momentum - before.momentum)) / p.n
    rounding = ROUNDINGS * float(np.finfo(p.dtype).eps) * (1 + collisions)

    faults = check_flight(p.start, particles, p.box, p.steps, collisions)
    if energy_drift > rounding:
        faults.append(f"the energy changed by {energy_drift:.2g} of itself")
    if momentum_drift > 2 * rounding / math.sqrt(p.n * (1 + collisions)):  # a random walk
        faults.append(f"the mean velocity changed by {momentum_drift:.2g} thermal speeds")
    faults += _check_tallies(run.tallies, before, after, 50 * p.n * rounding)
    answer = {"collision_rate": collisions / (p.steps * p.dt)}
    drifts = {"energy_drift": energy_drift, "momentum_drift": momentum_drift}
    if faults or p.n == 1:  # the history rests on the tallies, and one particle is no gas
        return Verdict(answer | drifts, faults)

    history = History(p, run.tallies)
    faults = history.faults() + _check_partners(run.tallies[-1], p.n)
    for axis, share in zip("xyz", after.squares / after.squares.sum(), strict=True):
        faults += check_mean(f"the share of {axis} in the heat", share, 1 / 3, 0.4, p.n, 0, 1)
    answer |= history.shown(history.measured(p.steps))
    return Verdict(answer | drifts, faults, curves=history.curves())


def _check_tallies(tallies: Array, before: Totals, after: Totals, allowed: float) -> list[str]:
    changes = (
        after.fourth_powers - before.fourth_powers,
        after.rotation - before.rotation,
        after.levels - before.levels,
    )
    if abs(tallies[:, FOURTH_POWERS:SEPARATION].sum(axis=0) - changes).max() > allowed:
        return ["the steps' tallies do not add up to what happened to the particles"]
    return []


def _check_partners(last: Array, n: int) -> list[str]:
    """Two points in one cell lie √0.5 of its width apart, as a root mean square."""
    if not last[COLLISIONS]:
        return []
    independent = math.ceil(min(last[COLLISIONS], n / 2))
    mean = last[SEPARATION] / last[COLLISIONS]
    return check_mean("the squared distance of partners", mean, 0.5, 0.5, independent, 0.02)
