"""The deterministic reference solution, by the adding-doubling method on Gauss-Legendre nodes.

It shares no code with any backend. Each matrix element is the probability of going from the
direction of its column to the direction of its row. The last direction is the slab's normal. It has
a quadrature weight of 0, because only the incoming beam travels exactly along it.
"""

import math
from functools import cache

import numpy as np
from numpy.polynomial.legendre import leggauss, legvander

from kernelwatt.api.problem import Array

DIRECTIONS = (16, 32, 64, 128, 256)
"""The numbers of quadrature nodes to try, until the result changes by less than CONVERGED."""
CONVERGED = 1e-8


@cache
def solve(tau: float, albedo: float, g: float, emits: bool) -> tuple[list[float], float]:
    """Return the fractions reflected, transmitted and absorbed, and an estimate of their error.

    The estimate is the largest change in a fraction when the number of nodes was last doubled.
    """
    coarse = _fractions(tau, albedo, g, emits, DIRECTIONS[0])
    for directions in DIRECTIONS[1:]:
        fine = _fractions(tau, albedo, g, emits, directions)
        error, coarse = float(abs(fine - coarse).max()), fine
        if error < CONVERGED:
            break
    return fine.tolist(), error


def _fractions(tau: float, albedo: float, g: float, emits: bool, directions: int) -> Array:
    nodes, weights = leggauss(directions)
    mu, weights = np.append((nodes + 1) / 2, 1), np.append(weights / 2, 0)
    onward, back = (albedo * part for part in _phase(g, mu, weights))
    one = np.eye(len(mu))

    # Start from a layer that is optically thin in every direction. It is solved by the trapezoidal
    # rule, which conserves photons, and then doubled until it is as thick as the slab.
    doublings = math.ceil(math.log2(max(16 * tau / mu[0], 1)))
    half_path = tau / 2**doublings / 2 / mu
    even, odd = (np.linalg.inv(one + (one - onward + s * back) * half_path) for s in (-1, 1))
    reflects, transmits, escapes = even - odd, even + odd - one, even @ weights / 2

    for _ in range(doublings):
        escapes = (escapes + transmits @ np.linalg.solve(one - reflects, escapes)) / 2
        between = np.linalg.solve(one - reflects @ reflects, transmits)
        reflects, transmits = reflects + transmits @ reflects @ between, transmits @ between
    front, rear = (escapes, escapes) if emits else (reflects[:, -1], transmits[:, -1])
    return np.clip([front.sum(), rear.sum(), 1 - front.sum() - rear.sum()], 0, 1)


def _phase(g: float, mu: Array, weights: Array) -> tuple[Array, Array]:
    """Return the phase function's matrices for the same hemisphere and for the opposite one.

    The part of a sharp peak that the nodes cannot resolve is treated as going straight on, or
    straight back (the delta-M method).
    """
    orders = np.arange(2 * (len(mu) - 1))
    peak = abs(g) ** len(orders)
    terms = (2 * orders + 1) * (abs(g) ** orders - peak)
    legendre = legvander(mu, orders[-1])
    along, against = (
        weights[:, None] / 2 * ((legendre * terms * sign**orders) @ legendre.T) for sign in (1, -1)
    )
    along += peak * np.eye(len(mu))
    return (along, against) if g >= 0 else (against, along)
