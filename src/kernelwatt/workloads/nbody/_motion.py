"""Judge whether the bodies are where the steps take them, by integrating them again in f64."""

import math
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.linalg import norm

from kernelwatt.api.problem import Array
from kernelwatt.workloads.nbody import _reference
from kernelwatt.workloads.nbody._checks import SAMPLE, Physics, spread_over
from kernelwatt.workloads.nbody._rows import MASS, V, X

AFFORDABLE = 10**9
"""Up to this many interactions, every body is integrated again."""
FOLLOWED = 64
TWINS, TWIN_MARGIN = 3, 100
"""Rounding carries a right run 100 times as far off as each of three twins once in millions."""


class Forecast(NamedTuple):
    bodies: Array
    expected: Array
    """Their positions, and their velocities."""
    allowed: Array
    """How far off each may be."""


class Motion:
    """Twins of the integration, with rounding added, show how much chaos leaves open."""

    def __init__(self, start: Array, physics: Physics) -> None:
        self._start, self.physics = start, physics
        self._n = n = start.shape[1]
        self._is_whole = n <= SAMPLE or n**2 * physics.steps <= AFFORDABLE

    def judge(self, end: Array) -> tuple[bool, list[str]]:
        """Whether the test could tell the motion from standing still, and the faults."""
        start, (_, dt, steps, epsilon) = self._start, self.physics
        should_move = (abs(start[V]) * dt * min(steps, 1) > 4 * epsilon * abs(start[X])).any(axis=0)
        is_as_it_was = (end[: len(start)] == start).all(axis=0)
        if stuck := np.count_nonzero(should_move & is_as_it_was):
            return True, [f"{stuck} of {self._n} bodies have not moved"]

        bodies, expected, allowed = self._of_all if self._is_whole else self._of_some(end)
        errors = norm(_phase_space(end, bodies) - expected, axis=1)
        changes = norm(_phase_space(start, bodies) - expected, axis=1)
        # Where the twins have parted for good, a close encounter can fling a body any distance.
        is_forecast = allowed <= np.maximum(changes, np.median(changes, axis=1, keepdims=True)) / 2
        errors = np.where(is_forecast, errors, 0)
        astray, is_telling = (errors > allowed).any(axis=0), (allowed < changes / 2).any(axis=0)
        is_checked, is_wrong = is_telling.any(), astray.any()
        if not self._is_whole:  # an encounter with an interpolated body sends a few astray
            lost = (errors > np.maximum(allowed, changes / 2)).any(axis=0)
            is_checked = is_telling.mean() > 3 / 4
            is_wrong = is_checked and (astray.mean() > 1 / 4 or lost.sum() > 1)
        fault = f"{astray.sum()} of {len(bodies)} bodies are not where {steps} steps take them"
        return bool(is_checked or not steps), [fault] if is_wrong else []

    @cached_property
    def _of_all(self) -> Forecast:
        straight = [self._start[X], self._whole_way(self._start), *np.zeros((2, 3, self._n))]
        return self._forecast(np.arange(self._n), straight, straight)

    def _of_some(self, end: Array) -> Forecast:
        """The others follow cubics from their start to their end, and in the twins parabolas."""
        x = self._start[X]
        first, last, moved = self._whole_way(self._start), self._whole_way(end), end[X] - x
        cubics = [x, first, 3 * moved - 2 * first - last, first + last - 2 * moved]
        parabolas = [x, first, moved - first, 0 * moved]
        return self._forecast(spread_over(self._n, FOLLOWED), cubics, parabolas)

    def _whole_way(self, state: Array) -> Array:
        return state[V] * self.physics.dt * self.physics.steps

    def _forecast(self, bodies: Array, paths: list[Array], twin_paths: list[Array]) -> Forecast:
        softening, dt, steps, epsilon = self.physics
        if not steps:
            return Forecast(bodies, _phase_space(self._start, bodies), np.zeros((2, len(bodies))))

        def follow(twin: int) -> Array:
            rounding = epsilon if twin else 0.0
            noise = twin, rounding, rounding * math.sqrt(self._n)
            others = np.array(twin_paths if twin else paths)
            return _reference.follow(others, self._start[MASS], bodies, softening, dt, steps, noise)

        with ThreadPoolExecutor(1 + TWINS) as pool:
            expected, *twins = pool.map(follow, range(1 + TWINS))
        spread = norm(twins - expected, axis=2).max(axis=0)
        piled_up = 2 * (steps + 1) * epsilon * norm(expected, axis=1)
        return Forecast(bodies, expected, TWIN_MARGIN * spread + piled_up)


def _phase_space(state: Array, bodies: Array) -> Array:
    return np.array([state[X][:, bodies], state[V][:, bodies]])
