"""The slab check passes correct tallies, and catches wrong or slightly biased ones."""

import math

import numpy as np
import pytest
from scipy import stats

from kernelwatt.api.statistical_checks import check_count
from kernelwatt.workloads.slab.problem import Slab, Tally


def simulate(slab, seed=0, passes_on_absorbed=False):
    generator = np.random.default_rng(seed)
    alive, draws, depth = slab.n, 0, 0.0
    for _ in range(slab.layers):
        distance = generator.exponential(1 / slab.opacity, alive)
        absorbed = distance[distance < slab.thickness]
        draws, depth = draws + alive, depth + absorbed.sum()
        alive = len(absorbed) if passes_on_absorbed else alive - len(absorbed)
    return Tally(alive, draws, depth)


def exact(slab):
    """Return the expected tallies, with the counts rounded to integers."""
    transmitted = round(slab.n * math.exp(-slab.tau * slab.layers))
    depth = (slab.n - transmitted) * slab.depth_of_absorption().mean
    return Tally(transmitted, round(slab.n * slab.draws_per_particle().mean), depth)


def test_the_known_answer():
    slab = Slab(10**12, "f64")
    answer, faults, *_ = slab.check(exact(slab))
    assert faults == []
    assert answer["transmitted"] == pytest.approx(0.006737947, rel=1e-7)
    assert answer["draws"] == pytest.approx(2.52437e12, rel=2e-6)
    assert answer["mean_depth"] == pytest.approx(0.458506, rel=1e-6)


@pytest.mark.parametrize("tau", [1e-9, 9e-4, 2e-3, 0.5, 30, 1e9])
def test_the_depths_moments_are_those_of_a_truncated_exponential(tau):
    x = (np.arange(200_000) + 0.5) / 200_000 * min(tau, 60)
    mean = np.average(x, weights=np.exp(-x))
    deviation = math.sqrt(np.average((x - mean) ** 2, weights=np.exp(-x)))
    moments = Slab(1, "f64", thickness=tau / 4, opacity=4).depth_of_absorption()
    assert moments == pytest.approx((mean / 4, deviation / 4), rel=1e-6)


@pytest.mark.parametrize("n", [1, 2, 10, 1000])
@pytest.mark.parametrize(
    "params", [{}, {"layers": 1, "opacity": 50}, {"layers": 40}, {"opacity": 1e-4}], ids=str
)
def test_right_answers_pass(n, params):
    slab = Slab(n, "f64", **params)
    assert [seed for seed in range(500) if slab.check(simulate(slab, seed)).faults] == []


def test_passing_on_the_absorbed_particles_is_caught():
    slab = Slab(10**4, "f32")
    tally = simulate(slab, passes_on_absorbed=True)
    assert tally.draws / slab.n == pytest.approx(1.649, abs=0.03)
    faults = slab.check(tally).faults
    assert [fault.split(":")[0] for fault in faults] == [
        "transmitted",
        "draws per particle",
        "mean depth",
    ]


@pytest.mark.parametrize("field", Tally._fields)
def test_an_unwritten_tally_is_caught(field):
    slab = Slab(1000, "f32")
    poisoned = exact(slab)._replace(**{field: math.nan if field == "depth" else -1})
    assert slab.check(poisoned).faults == ["a tally is unwritten or not finite"]


@pytest.mark.parametrize(
    ("field", "factor"), [("transmitted", 1.002), ("draws", 1.0001), ("depth", 1.0001)]
)
def test_a_small_bias_is_caught_at_a_large_size(field, factor):
    slab = Slab(2 * 10**9, "f32")
    right = exact(slab)
    assert slab.check(right).faults == []
    assert slab.check(right._replace(**{field: getattr(right, field) * factor})).faults


def test_a_count_that_wrapped_at_32_bits_is_caught():
    slab = Slab(2 * 10**9, "f32")
    assert slab.check(exact(slab)._replace(draws=exact(slab).draws % 2**32)).faults


def test_no_absorption_has_no_mean_depth():
    verdict = Slab(5, "f32", opacity=1e-9).check(Tally(5, 50, 0.0))
    assert verdict[:2] == ({"transmitted": 1.0, "draws": 50, "mean_depth": None}, [])


@pytest.mark.parametrize(("trials", "p"), [(100, 0.5), (10**4, 0.0067), (10**10, 0.0067)])
def test_counts_are_cut_at_the_exact_tails(trials, p):
    low, high = int(stats.binom.ppf(1e-7, trials, p)), int(stats.binom.isf(1e-7, trials, p))
    caught = [bool(check_count("k", k, trials, p)) for k in (low - 1, low, high, high + 1)]
    assert caught == [True, False, False, True]
