"""The deterministic answer, by adding-doubling on Gauss nodes. It shares nothing with a backend.

A matrix holds chances, from the direction of its column to that of its row. The last direction is
the normal, with no weight: only the beam travels along it.
"""

import math
from functools import cache

import numpy as np
from numpy.polynomial.legendre import leggauss, legvander

from kernelwatt.api.problem import Array

DIRECTIONS = (16, 32, 64, 128, 256)
CONVERGED = 1e-8


@cache
def solve(tau: float, albedo: float, g: float, emits: bool) -> tuple[list[float], float]:
    """The fractions reflected, transmitted and absorbed, and their last change with the nodes."""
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

    # A layer that is thin along every direction, by the trapezoidal rule, which loses no photon.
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
    """Scattering into the same hemisphere, and into the other.

    What the nodes cannot resolve of a sharp peak goes straight on, or straight back (delta-M).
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
