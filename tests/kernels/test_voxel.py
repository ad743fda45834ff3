"""Every backend of voxel agrees with the exact cases, with MCX's fractions and with the check."""

import math
from dataclasses import replace

import numpy as np
import pytest
from support import scenes
from support.backends import assert_ok
from support.emulator import cases_with_emulated
from support.independence import look_independent

from kernelwatt.measure.passes import Pass
from kernelwatt.workloads.voxel.problem import Voxel

pytestmark = [
    pytest.mark.slow,
    pytest.mark.parametrize(
        ("workload", "backend"), [*cases_with_emulated("voxel"), ("voxel", "cupy@numpy")]
    ),
]
both_precisions = pytest.mark.parametrize("precision", ["f32", "f64"])
in_f32 = pytest.mark.parametrize("precision", ["f32"])


@pytest.fixture(autouse=True)
def _skip_what_it_cannot_solve(backend, precision):
    if reason := Voxel(1, precision)._skip_reason(backend):
        pytest.skip(reason)


@pytest.fixture
def n(solver):
    return 1_000_000 if solver[1].has_own_memory else 6000


def assert_absorbs(solver, problem, expected, slack=0):
    answer = assert_ok(solver[0], problem, solver[1])
    assert abs(answer["absorbed"] - expected) < 5 * answer["standard_error"] + slack


@both_precisions
def test_scenes_of_every_kind(solver, backend, precision, n):
    for name in scenes.ORDINARY if backend == "mcx" else scenes.VARIED:
        problem = scenes.varied(name, n, precision)
        if backend == "mcx":  # with a short gate, its map adds up to less than its total
            problem = replace(problem, gate_ns=20)
        if not problem._skip_reason(backend):
            assert_ok(solver[0], problem, solver[1])


@in_f32
def test_edge_case_sizes_and_seeds(solver, precision):
    problem = scenes.varied("no refraction", 1, precision)
    for n, seed in [(1, 1), (2, 1), (31, 1), (33, 0), (1025, 2**63 - 1)]:
        assert_ok(solver[0], replace(problem, n=n, seed=seed), solver[1])


@both_precisions
def test_a_clear_medium_follows_beers_law_in_every_voxel(solver, precision, n):
    mua = np.array([0.01, 0.01, 3, 0, 1e-3, 3, 3, 0.01])
    values, labels = np.unique(mua, return_inverse=True)
    media = [(float(value), 0, 0, 1.3) for value in values]
    problem = scenes.own(n, precision, np.tile(labels + 1, (3, 2, 1)), media, voxel_mm=0.5)
    one_pass = Pass(solver[0], problem, solver[1])
    assert not one_pass.run_checked().faults
    expected = np.zeros((3, 2, 8))
    expected[1, 1] = -np.diff(np.exp(-0.5 * np.cumsum([0, *mua])))
    tolerance = {"f32": 2e-4, "f64": 1e-9}[precision]
    np.testing.assert_allclose(one_pass.download().deposits / n, expected, tolerance, 1e-15)


@both_precisions
def test_a_wide_slab_agrees_with_adding_doubling(solver, precision, n):
    for tau, albedo, g in [(2, 0.9, 0.75), (1, 0.5, 0), (3, 0.99, -0.6)]:
        problem = scenes.wide_slab(n, precision, tau, albedo, g)
        assert_absorbs(solver, problem, scenes.absorbed_by_slab(problem))


@both_precisions
def test_a_plate_reflects_by_fresnels_law(solver, precision, n):
    for angle in (0, 0.45):
        expected = scenes.absorbed_by_plate(0.5, 2, angle)
        assert_absorbs(solver, scenes.plate(n, precision, angle=angle), expected)


@in_f32
def test_an_emitting_sphere_lets_the_known_share_escape(solver, precision, n):
    radius = 60 if solver[1].has_own_memory else 12
    centres = np.indices((2 * radius,) * 3) + 0.5 - radius
    labels = np.where((centres**2).sum(axis=0) < radius**2, 1, 2)
    for tau, escaping in [(0.1, 0.928839), (1, 0.527252), (10, 0.074625)]:
        media = [(tau / radius, 0, 0, 1), (0, 0, 0, 1)]
        problem = scenes.own(n, precision, labels, media, source="emission", emitters="1")
        # The voxels' steps roughen the surface, by a share that falls with their size.
        assert_absorbs(solver, problem, 1 - escaping, slack=0.05 / radius)


@in_f32
@pytest.mark.parametrize(
    ("scene", "absorbed"), [("cube60", 0.1769), ("cube60b", 0.2724), ("skinvessel", 0.3976)]
)
def test_the_benchmarks_absorb_what_mcx_finds(solver, backend, precision, scene, absorbed):
    is_quick = solver[1].has_own_memory and backend != "cupy"
    problem = Voxel(10**8 if is_quick else 2000, precision, scene=scene)
    assert_absorbs(solver, problem, absorbed, slack=1e-4)


@in_f32
def test_every_sample_repeats_the_checked_run(solver, backend, precision):
    one_pass = Pass(solver[0], scenes.varied("no refraction", 3001, precision), solver[1])
    first = one_pass.run_checked().answer
    one_pass.prepare_sample()
    assert one_pass.check().faults, "the poison missed the output"
    one_pass.backend.run()
    again = one_pass.check()
    assert not again.faults
    # MCX hands its photons to whichever thread is free, so its runs differ by their noise.
    allowed = 5 * math.sqrt(2) * first["standard_error"] if backend == "mcx" else 1e-12
    assert again.answer["absorbed"] == pytest.approx(first["absorbed"], abs=allowed)


@in_f32
def test_errors_have_the_variance_of_independent_photons(solver, precision, monkeypatch):
    backend_class, device = solver
    n = 100_000 if device.has_own_memory else 1500
    if "BATCH" in (namespace := backend_class.run.__globals__):
        monkeypatch.setitem(namespace, "BATCH", n // 3)
    if device.has_own_memory:
        monkeypatch.setattr(device, "resident_threads", 4096)  # many photons for each thread
    assert look_independent(backend_class, scenes.wide_slab(n, precision, 1, 0.6), device)
