"""Check the bodies' final positions and velocities, by integrating them again in f64."""

import math
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.linalg import norm

from kernelwatt.api.problem import Array
from kernelwatt.workloads.nbody import _reference
from kernelwatt.workloads.nbody._checks import SAMPLE, Physics, sample_indices
from kernelwatt.workloads.nbody._layout import MASS, V, X

MAX_FULL_CHECK_INTERACTIONS = 10**9
"""Up to this many interactions, every body is integrated again. Above it, only a sample is."""
SAMPLED_BODIES = 64
"""The size of that sample."""
PERTURBED_RUNS, SPREAD_MARGIN = 3, 100
"""How many reference runs have simulated rounding errors, and the tolerance in their spreads.

A correct backend's error exceeds 100 times that of all three runs only once in millions of cases.
"""


class ExpectedState(NamedTuple):
    """Where the reference integration puts some of the bodies."""

    bodies: Array
    """The indices of the bodies."""
    expected: Array
    """Their positions and their velocities, with shape (2, 3, bodies)."""
    allowed: Array
    """The tolerance for each position and each velocity, with shape (2, bodies)."""


class TrajectoryCheck:
    """Compares a final state with a reference integration.

    The system is chaotic, so no fixed tolerance would do. The reference is repeated with simulated
    rounding errors, and the spread of those perturbed runs sets the tolerance.
    """

    def __init__(self, start: Array, physics: Physics) -> None:
        self._start, self.physics = start, physics
        self._n = n = start.shape[1]
        self._checks_all = n <= SAMPLE or n**2 * physics.steps <= MAX_FULL_CHECK_INTERACTIONS

    def check(self, end: Array) -> tuple[bool, list[str]]:
        """Return whether the check was tight enough to tell motion from rest, and any faults."""
        start, (_, dt, steps, epsilon) = self._start, self.physics
        should_move = (abs(start[V]) * dt * min(steps, 1) > 4 * epsilon * abs(start[X])).any(axis=0)
        is_unchanged = (end[: len(start)] == start).all(axis=0)
        if stuck := np.count_nonzero(should_move & is_unchanged):
            return True, [f"{stuck} of {self._n} bodies have not moved"]

        bodies, expected, allowed = (
            self._expected_of_all if self._checks_all else self._expected_of_sample(end)
        )
        errors = norm(_phase_space(end, bodies) - expected, axis=1)
        changes = norm(_phase_space(start, bodies) - expected, axis=1)
        # Skip the bodies whose perturbed runs have diverged: after a close encounter, a correct run
        # can put them anywhere.
        is_predictable = (
            allowed <= np.maximum(changes, np.median(changes, axis=1, keepdims=True)) / 2
        )
        errors = np.where(is_predictable, errors, 0)
        outliers, is_sensitive = (errors > allowed).any(axis=0), (allowed < changes / 2).any(axis=0)
        is_checked, is_wrong = is_sensitive.any(), outliers.any()
        # If only a sample was integrated, tolerate a few outliers. They come from close encounters
        # with the other bodies, whose paths are only interpolated.
        if not self._checks_all:
            lost = (errors > np.maximum(allowed, changes / 2)).any(axis=0)
            is_checked = is_sensitive.mean() > 3 / 4
            is_wrong = is_checked and (outliers.mean() > 1 / 4 or lost.sum() > 1)
        fault = f"{outliers.sum()} of {len(bodies)} bodies are not where {steps} steps take them"
        return bool(is_checked or not steps), [fault] if is_wrong else []

    @cached_property
    def _expected_of_all(self) -> ExpectedState:
        """The expected state of every body.

        No body is interpolated, so the paths serve only to pass the initial positions and
        velocities.
        """
        straight = [self._start[X], self._displacement(self._start), *np.zeros((2, 3, self._n))]
        return self._expected_state(np.arange(self._n), straight, straight)

    def _expected_of_sample(self, end: Array) -> ExpectedState:
        """Return the expected state of a sample of the bodies.

        The other bodies are interpolated between their start and their end: along cubics in the
        reference, and along parabolas in the perturbed runs, so that the tolerance covers the error
        of interpolation too.
        """
        x = self._start[X]
        first, last, moved = self._displacement(self._start), self._displacement(end), end[X] - x
        cubics = [x, first, 3 * moved - 2 * first - last, first + last - 2 * moved]
        parabolas = [x, first, moved - first, 0 * moved]
        return self._expected_state(sample_indices(self._n, SAMPLED_BODIES), cubics, parabolas)

    def _displacement(self, state: Array) -> Array:
        """Return how far each body would travel in the whole run at its velocity in `state`."""
        return state[V] * self.physics.dt * self.physics.steps

    def _expected_state(
        self, bodies: Array, paths: list[Array], perturbed_paths: list[Array]
    ) -> ExpectedState:
        softening, dt, steps, epsilon = self.physics
        if not steps:
            return ExpectedState(
                bodies, _phase_space(self._start, bodies), np.zeros((2, len(bodies)))
            )

        def integrate(run: int) -> Array:
            rounding = epsilon if run else 0.0
            noise = run, rounding, rounding * math.sqrt(self._n)
            others = np.array(perturbed_paths if run else paths)
            return _reference.integrate(
                others, self._start[MASS], bodies, softening, dt, steps, noise
            )

        with ThreadPoolExecutor(1 + PERTURBED_RUNS) as pool:
            expected, *perturbed = pool.map(integrate, range(1 + PERTURBED_RUNS))
        spread = norm(perturbed - expected, axis=2).max(axis=0)
        accumulated = 2 * (steps + 1) * epsilon * norm(expected, axis=1)
        return ExpectedState(bodies, expected, SPREAD_MARGIN * spread + accumulated)


def _phase_space(state: Array, bodies: Array) -> Array:
    return np.array([state[X][:, bodies], state[V][:, bodies]])
