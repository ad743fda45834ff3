"""f16 and bf16: their types, and the default tolerances of the ready-made checks."""

import ctypes
import subprocess
import sys
from dataclasses import dataclass

import numpy as np
import pytest
from ml_dtypes import bfloat16

from kernelwatt import Estimate, MonteCarlo, Problem, agrees_with, close_to, exactly
from kernelwatt.api.precisions import is_float_scalar, kind_of
from kernelwatt.runtimes.library import Library

TYPES = {"f16": np.float16, "bf16": bfloat16}
both = pytest.mark.parametrize("precision", TYPES)


def faults(precision, found, expected, ready=close_to, **tolerances):
    class Given(Problem):
        unit = "item"
        check = ready(lambda problem: expected, **tolerances)

    return Given(1, precision).check(found).faults


def normal(precision, *shape):
    return np.random.default_rng(1).standard_normal(shape).astype(TYPES[precision])


def product(a, b):
    """As tensor cores do it: sum in f32, and round once."""
    return (a.astype(np.float32) @ b.astype(np.float32)).astype(a.dtype)


FORMULAS = {
    "axpy": lambda x, y, z: x * y + z,
    "difference of squares": lambda x, y, z: x * x - y * y,
    "stencil": lambda x, y, z: x + z - y - y,
    "softplus": lambda x, y, z: np.log1p(np.exp(x + y)),
    "relu": lambda x, y, z: np.maximum(x * y + z, z - z),
    "gaussian": lambda x, y, z: y * np.exp(-x * x),
}


@both
def test_the_problem_has_the_type(precision):
    class Any(Problem):
        check = None

    assert (Any(1, precision).dtype, Any(1, precision).real_bytes) == (TYPES[precision], 2)
    assert kind_of(normal(precision, 2)) == "f"
    assert is_float_scalar(TYPES[precision](1))
    argument = Library(None, id)._to_c(TYPES[precision](1.5))
    assert (type(argument), argument.value) == (ctypes.c_double, 1.5)


def test_only_bf16_imports_ml_dtypes():
    code = (
        "import sys; from kernelwatt.api import precisions, tolerances, estimates;"
        "precisions.scalar_type('f16'); sys.exit('ml_dtypes' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@both
@pytest.mark.parametrize("formula", FORMULAS.values(), ids=FORMULAS)
def test_an_honest_formula_passes_and_a_scaled_one_fails(precision, formula):
    inputs = normal(precision, 3, 100_000)
    found, exact = formula(*inputs), formula(*inputs.astype(float))
    assert found.dtype == TYPES[precision]
    for expected in (exact, exact.astype(found.dtype)):
        assert not faults(precision, found, expected)
        assert faults(precision, found * 1.05, expected)
        assert faults(precision, found * 0.95, expected)


@both
@pytest.mark.parametrize("n", [3, 16, 300])
def test_an_honest_matrix_product_passes_and_a_wrong_one_fails(precision, n):
    a, b = normal(precision, 2, n, n)
    exact, found = a.astype(float) @ b.astype(float), product(a, b)
    assert not faults(precision, found, exact)
    assert faults(precision, product(a[:, 1:], b[1:]), exact)
    found[2, 1] = found[1, 2]
    [fault] = faults(precision, found, exact)
    assert fault.startswith(f"1 of {n * n} numbers differ: the answer[2, 1] is")


@both
def test_a_product_whose_partial_sums_were_rounded_passes_only_by_default(precision):
    a, b = normal(precision, 2, 256, 256)
    split = product(a[:, :128], b[:128]) + product(a[:, 128:], b[128:])
    exact = a.astype(float) @ b.astype(float)
    assert not faults(precision, split, exact)
    assert faults(precision, split, exact, rtol=0.04)


@both
def test_small_numbers_beside_large_ones_are_still_checked(precision):
    dtype, ramp = TYPES[precision], np.linspace(1, 2, 500)
    columns = np.stack([1000 * ramp, 1000 * ramp, ramp], axis=1)
    assert faults(precision, (columns * [1, 1, 0]).astype(dtype), columns)
    assert faults(precision, (1000.0,) * 7 + (0.0,), (1000.0,) * 7 + (1.0,))
    spike = np.append(ramp, 6e4)
    assert faults(precision, np.append(0, spike[1:]).astype(dtype), spike)


@both
def test_poison_fails_and_integers_must_be_equal(precision):
    expected = normal(precision, 1000)
    found = expected.copy()
    found.view(np.int16)[abs(expected).argmin()] = -1
    assert faults(precision, found, expected)
    assert faults(precision, np.arange(1000, 2000) + 1, np.arange(1000, 2000))


@both
def test_explicit_tolerances_mean_what_they_say(precision):
    expected = normal(precision, 100)
    next_up = (expected.view(np.int16) + 1).view(expected.dtype)
    assert not faults(precision, expected.copy(), expected, exactly)
    assert not faults(precision, next_up, expected, rtol={precision: 0.01})
    assert faults(precision, next_up, expected, rtol={"f32": 0.01})
    assert faults(precision, next_up, expected, exactly)


def test_f32_gets_no_allowance_for_cancellation():
    expected = np.append(np.ones(99), 1e-9)
    assert faults("f32", np.append(np.ones(99), 2e-9), expected)


def test_f16_numbers_near_zero_have_few_digits():
    tiny = np.linspace(1e-7, 1e-6, 100)
    assert not faults("f16", tiny.astype(np.float16), tiny)
    assert "too close to 0" in faults("f16", np.zeros(100, np.float16), tiny / 100)[0]


def test_overflow_is_named():
    infinite = np.array([1, np.inf], np.float16)
    [fault] = faults("f16", infinite, infinite)
    assert "the reference overflows" in fault
    assert "65504" in fault
    assert "65504" in faults("f16", infinite, np.array([1, 1e5]))[0]
    assert "overflows" in faults("bf16", infinite, infinite.astype(bfloat16))[0]


@both
def test_an_estimate_may_be_rounded_but_not_wrong(precision):
    @dataclass(frozen=True)
    class Pi(MonteCarlo):
        unit = "sample"
        check = agrees_with(lambda problem: Estimate(np.pi, 1e-5))

    dtype = TYPES[precision]
    assert not Pi(10, precision).check(Estimate(dtype(np.pi), dtype(1e-5))).faults
    assert Pi(10, precision).check(Estimate(dtype(1.03 * np.pi), 1e-5)).faults
    assert Pi(10, "f32").check(Estimate(dtype(np.pi), 1e-5)).faults
