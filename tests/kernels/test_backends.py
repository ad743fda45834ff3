"""The backends of rng and slab give right answers, from independent random numbers."""

import sys

import numpy as np
import pytest
from support.backends import assert_ok, cases, opened
from support.independence import look_independent

from kernelwatt.catalog.discovery import workloads
from kernelwatt.measure.passes import Pass
from kernelwatt.runtimes.host.runtime import HostRuntime
from kernelwatt.workloads.slab import numpy as numpy_slab
from kernelwatt.workloads.slab.problem import Slab

MONTE_CARLO = cases("rng", "slab")
both_precisions = pytest.mark.parametrize("precision", ["f32", "f64"])


@both_precisions
@pytest.mark.parametrize(("workload", "backend"), MONTE_CARLO)
def test_edge_case_sizes_and_seeds(workload, backend, precision, builds):
    backend_class, device = opened(workload, backend, precision, builds)
    for n in (1, 2, 3, 31, 1023, 1024, 4097, 1_000_003):
        assert_ok(backend_class, workloads()[workload].problem(n, precision), device)
    for seed in (0, 2**63 - 1):
        assert_ok(backend_class, workloads()[workload].problem(5000, precision, seed), device)


@both_precisions
@pytest.mark.parametrize(("workload", "backend"), cases("slab"))
def test_other_slabs(workload, backend, precision, builds):
    backend_class, device = opened(workload, backend, precision, builds)
    for layers, thickness, opacity in [
        (1, 1.0, 0.5),
        (3, 0.25, 8.0),
        (300, 0.01, 1.0),
        (2, 1e-6, 1.0),
        (5, 1e12, 1e12),
        (2, 1e-12, 1e-12),
        (4, 1e12, 1e-12),
        (4, 1e-12, 1e12),
    ]:
        assert_ok(backend_class, Slab(200_000, precision, 1, layers, thickness, opacity), device)


@pytest.mark.gpu
@both_precisions
@pytest.mark.parametrize(
    ("workload", "backend"), [case for case in MONTE_CARLO if case.marks], ids=lambda name: name
)
def test_sizes_beyond_32_bits(workload, backend, precision, builds):
    backend_class, device = opened(workload, backend, precision, builds)
    problem = workloads()[workload].problem(
        2**32 + 5 if workload == "rng" else 10**10 + 1, precision
    )
    if problem.output_bytes > device.available_bytes() - 2**30:
        pytest.skip("the GPU has too little free memory")
    assert_ok(backend_class, problem, device)


@both_precisions
@pytest.mark.parametrize(("workload", "backend"), MONTE_CARLO)
def test_every_sample_repeats_the_checked_run(workload, backend, precision, builds):
    backend_class, device = opened(workload, backend, precision, builds)
    one_pass = Pass(backend_class, workloads()[workload].problem(300_001, precision), device)
    first = one_pass.run_checked()
    for _ in range(2):
        one_pass.prepare_sample()
        if backend == "jax":  # its arrays are immutable, so they are dropped instead
            assert {getattr(one_pass.backend, name) for name in backend_class.outputs} == {None}
        else:
            assert one_pass.check().faults, "the poison missed the output"
        one_pass.backend.run()
        assert one_pass.check().answer == pytest.approx(first.answer, rel=1e-9)


@both_precisions
@pytest.mark.parametrize(("workload", "backend"), MONTE_CARLO)
@pytest.mark.slow
def test_errors_have_the_variance_of_independent_draws(
    workload, backend, precision, builds, monkeypatch
):
    backend_class, device = opened(workload, backend, precision, builds)
    n = 400_000 if device.has_own_memory else 20_000
    if backend in ("numpy", "cupy", "torch", "jax") and workload == "slab":
        monkeypatch.setattr(sys.modules[backend_class.__module__], "BATCH", n // 3)
    if device.has_own_memory:
        monkeypatch.setattr(device, "resident_threads", 16_384)  # many draws for each thread
    assert look_independent(backend_class, workloads()[workload].problem(n, precision), device)


@pytest.mark.parametrize("shared_by", ["layers", "batches"])
@pytest.mark.slow
def test_a_shared_seed_shows_in_the_variance(shared_by, monkeypatch):
    class Shared(numpy_slab.Numpy):
        def run(self):
            def reseeding(count, size):
                for index, part in enumerate(batches(count, size)):
                    stream = index if shared_by == "layers" else count
                    self.generator = np.random.default_rng([self.problem.seed, stream])
                    yield part

            monkeypatch.setattr(numpy_slab, "batches", reseeding)
            super().run()

    batches = numpy_slab.batches
    monkeypatch.setattr(numpy_slab, "BATCH", 5000)
    assert not look_independent(Shared, Slab(20_000, "f32"), HostRuntime())
