"""Every backend of scattering agrees with the deterministic answer, over all its parameters."""

import pytest
from support.backends import assert_ok
from support.emulator import cases_with_emulated
from support.independence import look_independent

from kernelwatt.measure.passes import Pass
from kernelwatt.workloads.scattering.problem import Scattering

pytestmark = [
    pytest.mark.slow,
    pytest.mark.parametrize("precision", ["f32", "f64"]),
    pytest.mark.parametrize(("workload", "backend"), cases_with_emulated("scattering")),
]


def test_edge_case_sizes_and_seeds(solver, precision):
    backend_class, device = solver
    for n in (1, 2, 31, 1023, 1024, 4097, 1_000_003):
        assert_ok(backend_class, Scattering(n, precision), device)
    for seed in (0, 2**63 - 1):
        assert_ok(backend_class, Scattering(5000, precision, seed), device)


@pytest.mark.parametrize("source", ["beam", "emission"])
def test_other_media(solver, precision, source):
    backend_class, device = solver
    for n, tau, albedo, g in [
        (300_000, 2, 0.9, 0.75),
        (300_000, 1, 0.5, 0),
        (300_000, 1, 0.99, -0.6),
        (100_000, 3, 0, 0.5),
        (100_000, 3, 1e-12, 0.5),
        (100_000, 0, 0.9, 0.75),
        (100_000, 1e-6, 1, 0),
        (100_000, 2, 1, 1 - 1e-12),
        (100_000, 2, 0.9, -1 + 1e-12),
        (100_000, 2, 0.9, 1e-9),
        (20_000, 100, 0.99, 0.999),
        (1000, 100, 1, 0),
    ]:
        answer = assert_ok(
            backend_class, Scattering(n, precision, 1, tau, albedo, g, source), device
        )
        assert albedo < 1 or answer["absorbed"] == 0


def test_every_sample_repeats_the_checked_run(solver, precision):
    one_pass = Pass(solver[0], Scattering(100_001, precision), solver[1])
    first = one_pass.run_checked()
    one_pass.prepare_sample()
    assert one_pass.check().faults, "the poison missed the output"
    one_pass.backend.run()
    assert one_pass.check() == first


def test_errors_have_the_variance_of_independent_photons(solver, backend, precision, monkeypatch):
    backend_class, device = solver
    is_large = device.has_own_memory or (backend, precision) == ("cuda@emulator", "f32")
    n = 400_000 if is_large else 10_000  # XORWOW's shared counter shows only in the larger
    if hasattr(backend_class, "batch"):
        monkeypatch.setattr(backend_class, "batch", n // 3)
    if is_large:
        monkeypatch.setattr(device, "resident_threads", 16_384)  # many photons for each thread
    assert look_independent(backend_class, Scattering(n, precision), device)


@pytest.mark.gpu
def test_sizes_beyond_32_bits(solver, precision):
    backend_class, device = solver
    if not device.has_own_memory:
        pytest.skip("a CPU would take minutes")
    assert_ok(backend_class, Scattering(2**33 + 5, precision), device)
