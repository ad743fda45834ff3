"""Every dsmc backend conserves energy and momentum, and collides and relaxes as theory predicts."""

import math
from dataclasses import replace

import numpy as np
import pytest
from support.backends import assert_ok
from support.emulator import cases_with_emulated

from kernelwatt.measure.passes import Pass
from kernelwatt.workloads.dsmc._layout import V
from kernelwatt.workloads.dsmc.problem import Dsmc

pytestmark = [
    pytest.mark.slow,
    pytest.mark.parametrize("precision", ["f32", "f64"]),
    pytest.mark.parametrize(("workload", "backend"), cases_with_emulated("dsmc")),
]


def test_edge_case_sizes_and_parameters(solver, precision):
    backend_class, device = solver
    for n in (1, 2, 3, 31, 1025, 4097):
        assert_ok(backend_class, Dsmc(n, precision), device)
        assert_ok(backend_class, Dsmc(n, precision, gas="nitrogen", temperature=1e4), device)
    for params in [
        *[{"seed": 0}, {"seed": 2**63 - 1}, {"steps": 1}, {"density": 1}, {"temperature": 1}],
        *[{"particles_per_cell": 1}, {"particles_per_cell": 1000}, {"dt": 1e-6, "steps": 2}],
        *[{"gas": "nitrogen"}, {"gas": "nitrogen", "temperature": 1}],
    ]:
        assert_ok(backend_class, Dsmc(10_007, precision, **params), device)


def test_argon_collides_at_the_analytic_rate(solver, precision):
    answer = assert_ok(solver[0], Dsmc(200_000, precision), solver[1])
    assert answer["collision_rate"] == pytest.approx(2.079e7, rel=0.008)
    assert answer["temperature"] == pytest.approx(273.15)


def test_maxwell_molecules_follow_bkw(solver, precision):
    first = Dsmc(200_000, precision, gas="maxwell", steps=24)
    problem = replace(first, dt=first.dt / first.collisions_per_step / 4)
    verdict = Pass(solver[0], problem, solver[1]).run_checked()
    assert not verdict.faults
    found = [verdict.curves[0]["measured"][4 * time] for time in (0, 1, 3, 6)]
    assert found == pytest.approx([0.84, 0.88535, 0.94114, 0.97835], abs=0.008)


def test_nitrogen_relaxes_at_the_right_rate(solver, precision):
    problem = Dsmc(200_000, precision, gas="nitrogen", temperature=1e4, steps=5)
    assert 2000 < assert_ok(solver[0], problem, solver[1])["rotational_temperature"] < 2400


def test_nitrogen_reaches_equipartition(solver, precision):
    problem = Dsmc(20_000, precision, gas="nitrogen", temperature=1e4, dt=1e-7, steps=100)
    answer = assert_ok(solver[0], problem, solver[1])
    modes = [answer[f"{mode}temperature"] for mode in ("", "rotational_", "vibrational_")]
    assert 2.5 * 4704 + 3371 / math.expm1(3371 / 4704) == pytest.approx(1.5e4, rel=2e-3)
    assert modes == pytest.approx([4704] * 3, rel=0.03)


def test_no_two_cells_steps_or_seeds_share_their_random_numbers(solver, precision):
    """With two opposed beams, a first collision's result is exactly the direction drawn."""
    beams = Dsmc(30_000, precision).start
    beams[:, V:] = 0
    beams[::2, V], beams[1::2, V] = 1, -1
    turned = []
    for seed in (1, 2):
        problem = Dsmc(len(beams), precision, seed, gas="maxwell", steps=2)
        problem.start[:] = beams
        one_pass = Pass(solver[0], problem, solver[1])
        one_pass.run_through()
        run = one_pass.backend.download()
        across = run.fetch(run.particles)[:, V + 1 :]
        turned += across[across.all(axis=1)].tolist()
    assert len(np.unique(turned, axis=0)) == len(turned) > 5000


def test_every_sample_starts_afresh(solver, precision):
    one_pass = Pass(solver[0], Dsmc(30_001, precision, steps=5), solver[1])
    assert not one_pass.run_checked().faults
    one_pass.prepare_sample()
    assert one_pass.check().faults, "the poison missed the output"
    one_pass.backend.run()
    assert not one_pass.check().faults
