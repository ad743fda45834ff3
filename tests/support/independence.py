"""Test whether a Monte Carlo backend's errors look like those of independent draws."""

import math
from dataclasses import replace

import numpy as np
from scipy import stats

from kernelwatt.measure.timing import solve
from kernelwatt.workloads.rng.problem import Rng
from kernelwatt.workloads.scattering.problem import OUTCOMES, Scattering
from kernelwatt.workloads.voxel.problem import Voxel
from support.scenes import absorbed_by_slab

SEEDS = 200


def errors(problem, answer):
    """Return the error of each value in `answer`, in standard errors of independent draws."""
    n = problem.n
    if isinstance(problem, Rng):
        return [
            (answer["mean"] - 0.5) * (12 * n) ** 0.5,
            (answer["variance"] - 1 / 12) * (180 * n) ** 0.5,
        ]
    if isinstance(problem, Scattering):
        pairs = [(answer[outcome], answer[f"expected_{outcome}"]) for outcome in OUTCOMES]
        return [(found - p) / math.sqrt(p * (1 - p) / n) for found, p in pairs]
    if isinstance(problem, Voxel):
        return [(answer["absorbed"] - absorbed_by_slab(problem)) / answer["standard_error"]]
    p = math.exp(-problem.tau * problem.layers)
    draws, depth = problem.draws_per_particle(), problem.depth_of_absorption()
    return [
        (answer["transmitted"] - p) / math.sqrt(p * (1 - p) / n),
        (answer["draws"] / n - draws.mean) / draws.deviation * math.sqrt(n),
        (answer["mean_depth"] - depth.mean) / depth.deviation * math.sqrt(n * (1 - p)),
    ]


def look_independent(backend_class, problem, device):
    """Return whether errors over many seeds have mean 0 and variance 1. A variance of 2 fails."""
    problems = [replace(problem, seed=seed) for seed in range(SEEDS)]
    z = np.array([errors(p, solve(backend_class, p, device)["answer"]) for p in problems])
    low, high = stats.chi2.interval(1 - 1e-5, SEEDS)
    squares = (z**2).sum(axis=0)
    return all((low < squares) & (squares < high)) and all(abs(z.sum(axis=0)) < 5 * SEEDS**0.5)
