"""dsmc's cuda_tuned: its bricks fit, and neither a full one nor a race goes unnoticed."""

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

on_either = pytest.mark.parametrize(
    "backend", ["cuda_tuned@emulator", pytest.param("cuda_tuned", marks=pytest.mark.gpu)]
)


def with_bricks(monkeypatch, **changes):
    monkeypatch.setattr(cuda_tuned, "cut", lambda p: _bricks.plan_bricks(p)._replace(**changes))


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
    staged_bytes = bricks.staged * p.columns * p.real_bytes
    assert staged_bytes >= 0 == staged_bytes % 16
    assert staged_bytes + cells * (4 + 2 * bricks.cell_room) <= _bricks.SHARED_BYTES
    assert cells <= _bricks.THREADS[precision]
    assert bricks.room < 2**16
    assert bricks.total * max(bricks.room, cells) < 2**32 - 1
    assert stats.poisson.sf(bricks.room, cells * n / p.cells) < 1e-17
    assert stats.poisson.sf(bricks.cell_room, n / p.cells) < 1e-17


def test_the_gases_of_the_sanitizer_include_one_that_shared_memory_cannot_hold():
    assert _bricks.plan_bricks(GASES[-1]).staged < GASES[-1].n


@on_either
@pytest.mark.parametrize("staged", [0, 1200])
@pytest.mark.slow
def test_a_brick_that_shared_memory_cannot_hold_is_right(staged, backend, builds, monkeypatch):
    kind, device = opened_or_emulated("dsmc", backend, "f32", builds)
    with_bricks(monkeypatch, staged=staged)
    assert_ok(kind, Dsmc(50_000, "f32"), device)


@on_either
@pytest.mark.parametrize("less", [{"room": 1200}, {"cell_room": 28}])
@pytest.mark.slow
def test_an_overflow_is_an_error(less, backend, builds, monkeypatch):
    kind, device = opened_or_emulated("dsmc", backend, "f32", builds)
    with_bricks(monkeypatch, **less)
    with pytest.raises(RuntimeError, match="overflowed"):
        solve(kind, Dsmc(50_000, "f32", steps=2), device)
