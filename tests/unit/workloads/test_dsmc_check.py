"""The check of dsmc fails each kind of wrong gas."""

import math
from dataclasses import replace

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.emulator import emulated

from kernelwatt.api.errors import BadInput
from kernelwatt.measure.passes import Pass
from kernelwatt.runtimes.host.runtime import HostRuntime
from kernelwatt.workloads.dsmc import _position_checks, _theory
from kernelwatt.workloads.dsmc._chunks import CHUNK
from kernelwatt.workloads.dsmc._gases import GASES
from kernelwatt.workloads.dsmc._layout import FOURTH_POWERS, SEPARATION, V, X
from kernelwatt.workloads.dsmc.numba_cpu import NumbaCpu
from kernelwatt.workloads.dsmc.problem import Dsmc
from kernelwatt.workloads.dsmc.serial import Serial, simulate

ARGON = Dsmc(50_000, "f32")
NITROGEN = Dsmc(200_000, "f32", gas="nitrogen", temperature=1e4, steps=16)


def run(problem, **wrong):
    """Run the serial backend, with each model parameter in `wrong` multiplied by its factor."""
    one_pass = Pass(Serial, problem, HostRuntime())
    one_pass.set_up()
    own, right = one_pass.backend, problem.model._asdict()
    model = problem.model._replace(**{k: type(right[k])(right[k] * by) for k, by in wrong.items()})
    simulate(own.particles, own.cells, own.members, own.tallies, model, problem.seed)
    return own.download()


def faults(problem, result):
    return "; ".join(problem.check(result).faults)


def test_the_theory_gives_the_published_values():
    assert GASES["argon"].collision_rate(7.07043e22, 273.15) == pytest.approx(2.079e7, abs=5e3)
    bkw = _theory.relaxation(GASES["maxwell"], 273.15)
    moments = [bkw(time).fourth_moment for time in (0, 1, 3, 6)]
    assert moments == pytest.approx([0.84, 0.88535, 0.94114, 0.97835], abs=1e-5)


@pytest.mark.parametrize("temperature", [1000, 10_000])
def test_the_theory_ends_in_equipartition(temperature):
    end, quantum = _theory.relaxation(GASES["nitrogen"], temperature)(1e6), 3371 / temperature
    assert 2.5 * end.rotation + quantum * end.level == pytest.approx(1.5, rel=1e-4)
    assert end.level == pytest.approx(1 / math.expm1(quantum / end.rotation), rel=2e-3)
    assert end.collisions == pytest.approx(1e6 * end.rotation**0.26, rel=1e-3)


@given(st.integers(1, 10**10), st.integers(1, 1000))
def test_the_cells_hold_about_as_many_particles_as_asked(n, each):
    cells = Dsmc(n, "f32", particles_per_cell=each).cells
    assert 0.65 * n / each <= cells <= max(1.35 * n / each, 1)


@pytest.mark.parametrize("n", [2, 3, CHUNK + 1])
@pytest.mark.parametrize("gas", ["argon", "maxwell"])
def test_the_start_has_no_momentum_and_the_exact_temperature(gas, n):
    start = Dsmc(n, "f64", gas=gas).start_totals
    assert start.momentum == pytest.approx([0, 0, 0], abs=1e-9)
    assert start.squares.sum() == pytest.approx(3 * (n - 1), rel=1e-12)


def test_no_two_chunks_or_seeds_start_alike():
    places = np.concatenate([Dsmc(2 * CHUNK, "f64", seed).start[:, X] for seed in (0, CHUNK)])
    assert len(np.unique(places)) == len(places)


def test_a_step_of_too_many_collisions_is_refused():
    with pytest.raises(BadInput, match=r"dt is 1e-05 s.* 208 times"):
        Dsmc(100, "f32", dt=1e-5)


@pytest.mark.parametrize(
    ("problem", "wrong", "named"),
    [
        (ARGON, {"candidates_per_pair": 0.97}, "collisions per particle"),
        (ARGON, {"candidates_per_pair": 0}, "collisions per particle"),
        (ARGON, {"hardness": 1.1}, "collisions per particle"),
        (ARGON, {"box_x": 0.5}, "left their straight path"),
        (replace(NITROGEN, n=10**6), {"rotates": 0.9, "exchanges": 0.4 / 0.44}, "rotation"),
        (NITROGEN, {"exchanges": 0.43 / 0.44}, "level"),
        (NITROGEN, {"quantum": 1.001}, "the energy changed"),
    ],
)
def test_wrong_physics_is_caught(problem, wrong, named):
    assert named in faults(problem, run(problem, **wrong))


def test_a_relaxation_that_is_too_slow_is_caught():
    problem = Dsmc(200_000, "f32", gas="maxwell", steps=16)
    slow = run(problem, candidates_per_pair=0.7)
    slow.tallies[:, [0, SEPARATION]] /= 0.7  # as if the other collisions had deflected nothing
    assert faults(problem, slow).count("fourth moment") == 1


@pytest.mark.parametrize(
    ("part", "where", "change", "named"),
    [
        ("particles", (7, V), np.nan, "invalid values"),
        ("particles", (7, X), 1000, "outside the box"),
        ("particles", (7, V), 0.01, "mean velocity"),
        ("particles", (7, V), 5, "the energy changed"),
        ("tallies", (3, 0), np.nan, "unwritten"),
        ("tallies", (3, FOURTH_POWERS), 100, "do not add up"),
        ("tallies", (-1, SEPARATION), 1000, "distance of partners"),
    ],
)
def test_one_damaged_number_is_caught(part, where, change, named):
    result = run(ARGON)
    assert not faults(ARGON, result)
    getattr(result, part)[where] += change
    assert named in faults(ARGON, result)


@pytest.mark.parametrize("sample", [2**19, 10_000])
def test_particles_may_come_in_any_order_but_must_move_and_collide(sample, monkeypatch):
    monkeypatch.setattr(_position_checks, "SAMPLE", sample)
    result = run(ARGON)
    assert not faults(ARGON, result._replace(particles=result.particles[::-1]))
    still = result.particles.copy()
    still[:, X:V] = ARGON.start[:, X:V]
    assert "still where they started" in faults(ARGON, result._replace(particles=still))
    unturned = run(ARGON, candidates_per_pair=0)
    unturned.tallies[:, [0, SEPARATION]] = result.tallies[:, [0, SEPARATION]]
    assert "unchanged by the collisions" in faults(ARGON, unturned)
    assert "left their straight path" in faults(replace(ARGON, steps=19), result)


def test_a_lost_particle_is_caught():
    result = run(ARGON)
    assert "missing" in faults(ARGON, result._replace(particles=result.particles[1:]))


@pytest.mark.parametrize(("chain", "is_caught"), [(1, True), (2, True), (10, False)])
@pytest.mark.slow
def test_too_short_a_chain_is_caught(chain, is_caught, builds):
    backend_class, device = emulated("dsmc", "cuda_metropolis", "f32", builds)
    verdict = Pass(
        type("Short", (backend_class,), {"chain_length": chain}), NITROGEN, device
    ).run_checked()
    assert ("rotation" in "".join(verdict.faults)) == bool(verdict.faults) == is_caught


@pytest.mark.slow
def test_the_answer_does_not_depend_on_the_number_of_threads():
    first, threads = Pass(NumbaCpu, ARGON, HostRuntime()).run_checked(), numba.get_num_threads()
    numba.set_num_threads(1)
    try:
        assert Pass(NumbaCpu, ARGON, HostRuntime()).run_checked() == first
    finally:
        numba.set_num_threads(threads)
