"""The bricks of dsmc's cuda_tuned fit their memory, and one that overflows is an error."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from support.backends import assert_ok
from support.emulator import opened_or_emulated
from support.gases import GASES

from kernelwatt.measure.timing import solve
from kernelwatt.workloads.dsmc import _bricks, cuda_tuned
from kernelwatt.workloads.dsmc._layout import MAX_PARTICLES
from kernelwatt.workloads.dsmc.problem import Dsmc

on_cpu_and_gpu = pytest.mark.parametrize(
    "backend", ["cuda_tuned@emulator", pytest.param("cuda_tuned", marks=pytest.mark.gpu)]
)


def with_bricks(monkeypatch, **changes):
    monkeypatch.setattr(
        cuda_tuned, "plan_bricks", lambda p: _bricks.plan_bricks(p)._replace(**changes)
    )


@given(
    st.integers(1, 5000) | st.integers(1, MAX_PARTICLES),
    st.integers(1, 1000),
    st.sampled_from(["f32", "f64"]),
    st.sampled_from(["argon", "nitrogen"]),
)
def test_bricks_cover_the_box_and_fit_their_memory_and_indices(n, each, precision, gas):
    p = Dsmc(n, precision, gas=gas, particles_per_cell=each)
    bricks = _bricks.plan_bricks(p)
    cells = 2 ** sum(bricks.shift)
    for side, bits, across in zip(p.box, bricks.shift, bricks.across, strict=True):
        assert (across - 1) << bits < side <= across << bits
    shared_bytes = bricks.shared_capacity * p.columns * p.real_bytes
    assert shared_bytes >= 0 == shared_bytes % 16
    assert shared_bytes + cells * (4 + 2 * bricks.cell_capacity) <= _bricks.SHARED_BYTES
    assert cells <= _bricks.THREADS[precision]
    assert bricks.capacity < 2**16
    assert bricks.total * max(bricks.capacity, cells) < 2**32 - 1
    assert stats.poisson.sf(bricks.capacity, cells * n / p.cells) < 1e-17
    assert stats.poisson.sf(bricks.cell_capacity, n / p.cells) < 1e-17


def test_the_sanitizer_cases_include_a_brick_too_full_for_shared_memory():
    assert _bricks.plan_bricks(GASES[-1]).shared_capacity < GASES[-1].n


@on_cpu_and_gpu
@pytest.mark.parametrize("capacity", [0, 1200])
@pytest.mark.slow
def test_a_brick_that_shared_memory_cannot_hold_is_right(capacity, backend, builds, monkeypatch):
    backend_class, device = opened_or_emulated("dsmc", backend, "f32", builds)
    with_bricks(monkeypatch, shared_capacity=capacity)
    assert_ok(backend_class, Dsmc(50_000, "f32"), device)


@on_cpu_and_gpu
@pytest.mark.parametrize("less", [{"capacity": 1200}, {"cell_capacity": 28}])
@pytest.mark.slow
def test_an_overflow_is_an_error(less, backend, builds, monkeypatch):
    backend_class, device = opened_or_emulated("dsmc", backend, "f32", builds)
    with_bricks(monkeypatch, **less)
    with pytest.raises(RuntimeError, match="overflowed"):
        solve(backend_class, Dsmc(50_000, "f32", steps=2), device)
