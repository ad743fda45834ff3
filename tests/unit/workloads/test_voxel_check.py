"""Voxel's check accepts right tallies of any size, and names what is wrong with others."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from support import scenes
from support.cupy_on_cpu import with_numpy

from kernelwatt.measure.passes import Pass
from kernelwatt.workloads.voxel import _reference
from kernelwatt.workloads.voxel._regions import region_indices, region_sums
from kernelwatt.workloads.voxel._tally import Tally

N = 20_000


def tally_of(problem):
    backend_class, device = with_numpy("voxel")
    return Pass(backend_class, problem, device).run_through()


@cache
def solved():
    """Return a problem with no symmetry, and its right tally."""
    labels = np.random.default_rng(2).integers(1, 3, (6, 6, 6))
    media = [(0.05, 1, 0.5, 1), (0.4, 1, 0, 1)]
    problem = scenes.own(N, "f32", labels, media, position="2.5 3.5 0", gate_ns=0.02)
    return problem, tally_of(problem)


def faults(tally):
    return "; ".join(solved()[0].check(tally).faults)


def test_a_right_tally_passes_and_gives_its_fractions():
    problem, tally = solved()
    verdict = problem.check(tally)
    fractions = [verdict.answer[name] for name in ("absorbed", "escaped", "expired")]
    assert (verdict.faults, sum(fractions)) == ([], pytest.approx(1))
    assert fractions == [total / N for total in tally[1:]]
    assert min(fractions) > 0.05


def test_expired_weight_may_be_counted_as_escaped():
    problem, tally = solved()
    verdict = problem.check(tally._replace(escaped=tally.escaped + tally.expired, expired=None))
    assert (verdict.faults, verdict.answer["expired"]) == ([], None)


@pytest.mark.parametrize(
    "move",
    [
        *(lambda d, axes=axes: d.swapaxes(*axes) for axes in [(0, 1), (0, 2), (1, 2)]),
        lambda d: d[::-1],
        lambda d: np.roll(d, 1, axis=1),
    ],
)
def test_a_map_with_the_right_sum_in_the_wrong_places(move):
    tally = solved()[1]
    assert "regions differ" in faults(tally._replace(deposits=move(tally.deposits)))


def test_sums_that_do_not_balance():
    tally = solved()[1]
    assert "the map adds up to" in faults(tally._replace(deposits=tally.deposits * 0.999))
    assert "not conserved" in faults(tally._replace(escaped=tally.escaped - 0.001 * N))
    moved = tally._replace(escaped=tally.escaped + tally.expired, expired=0)
    assert faults(moved).startswith("expired:")


@pytest.mark.parametrize("bad", [np.nan, np.inf, -1e-9])
def test_unwritten_and_negative_values(bad):
    tally = solved()[1]
    deposits = tally.deposits.copy()
    deposits[5, 0, 5] = bad
    for wrong in (tally._replace(deposits=deposits), tally._replace(expired=bad)):
        assert "unwritten, negative or not finite" in faults(wrong)
    assert "shape" in faults(tally._replace(deposits=tally.deposits.ravel()))


def test_one_stream_for_all_threads():
    few = tally_of(replace(solved()[0], n=N // 1000))
    assert "regions differ" in faults(Tally(*(1000 * part for part in few)))


def test_a_scene_that_hardly_absorbs_is_still_checked():
    problem = scenes.varied("hardly absorbs", N, "f32")
    tally = tally_of(problem)
    assert not problem.check(tally).faults
    more = tally._replace(deposits=1.1 * tally.deposits, absorbed=1.1 * tally.absorbed)
    assert problem.check(more).faults[0].startswith("absorbed:")


def test_a_few_photons_may_end_in_a_spot_that_the_reference_hardly_sees():
    labels = scenes.uniform(8, 8, 8)
    labels[7, 7, 7] = 2
    problem = scenes.own(3, "f32", labels, [(1e-6, 1, 0, 1), (50, 1, 0, 1)])
    deposits = np.zeros((8, 8, 8))
    deposits[7, 7, 7] = 1
    assert not problem.check(Tally(deposits, 1, 2, 0)).faults


def test_the_reference_takes_fewer_photons_if_their_histories_are_long(monkeypatch):
    monkeypatch.setattr(_reference, "MAX_STEPS", 5e4)
    reference = _reference.simulate(solved()[0].model, 2**20, seed=99)
    assert 1000 < reference.photons < 10_000


@pytest.mark.parametrize("shape", [(1, 1, 1), (2, 3, 5), (6, 9, 4)])
def test_the_check_and_the_reference_use_the_same_regions(shape):
    deposits, expected = np.random.default_rng(1).random(shape), np.zeros((4, 4, 4))
    np.add.at(expected, np.ix_(*map(region_indices, shape)), deposits)
    np.testing.assert_allclose(region_sums(deposits), expected)
