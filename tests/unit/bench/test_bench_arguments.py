"""The arguments of `kw.bench` and `kw.Function`, and the mistakes in them."""

import contextlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kernelwatt as kw
from kernelwatt.bench import options

ONE = {"a": kw.Function(abs, tunables={"tile": [1, 2]})}


@pytest.mark.parametrize(
    ("given", "sizes"),
    [
        (1e4, [10_000]),
        ("1e4..1e6", [10**4, 10**5, 10**6]),
        ([1e6, "2^10", np.int32(5), 5], [5, 1024, 10**6]),
        (np.logspace(1, 3, 3), [10, 100, 1000]),
        (range(1, 3), [1, 2]),
        ((2**k for k in (1, 2)), [2, 4]),
    ],
)
def test_sizes_are_read_as_in_a_study(given, sizes):
    assert options.read({"sizes": given}, ONE).sizes == sizes


def test_a_tuple_is_one_value_of_a_parameter():
    found = options.read({"params": {"shape": (1, 2), "k": [8, 16]}}, ONE).params
    assert found == [{"shape": (1, 2), "k": 8}, {"shape": (1, 2), "k": 16}]


def test_energy_is_for_all_sizes_or_for_some_which_are_timed_too():
    every, some, none = (options.read({"sizes": 10, "energy": e}, ONE) for e in (True, 1e3, False))
    assert (10 in every.energy, 10 in some.energy, 10 in none.energy) == (True, False, False)
    assert (every.sizes, some.sizes, 1000 in some.energy) == ([10], [10, 1000], True)


@given(st.lists(st.integers(1, 2**53), min_size=1), st.sampled_from([int, float, str, np.int64]))
def test_any_type_of_whole_number_is_a_size(sizes, kind):
    assert options.read({"sizes": list(map(kind, sizes))}, ONE).sizes == sorted(set(sizes))


SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8)
VALUES = st.recursive(SCALARS, lambda v: st.lists(v) | st.dictionaries(SCALARS, v), max_leaves=5)


@given(st.sampled_from(options.KEYS), VALUES)
def test_any_value_is_read_or_refused_as_bad_input(key, value):
    with contextlib.suppress(kw.BadInput):
        assert options.read({key: value}, ONE).backends == ["a"]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"size": 10}, "unknown argument 'size': did you mean 'sizes'"),
        ({"sizes": None}, "sizes is missing"),
        ({"sizes": [10.5]}, "sizes: '10.5' is fractional"),
        ({"sizes": []}, "sizes: the list is empty"),
        ({"sizes": True}, "sizes: 'True' is not a number"),
        ({"sizes": "1..90000 +1", "threads": [1, 2]}, "more than 100,000 cells"),
        ({"precisions": "f128"}, "precisions: unknown precision"),
        ({"precisions": "f32", "inputs": lambda n: np.ones(n)}, "has f32, but the data are f64"),
        ({"threads": 0}, "threads: '0' is not a number of threads"),
        ({"budget_s": -1}, "budget_s: '-1' is not a duration"),
        ({"max_n": {"b": 1}}, "max_n: unknown function 'b'"),
        ({"params": {"n": 1}}, "'n' is given to inputs anyway"),
        ({"params": {"f": abs}}, "params: .* is not a finite number"),
        ({"ranks": 2}, "ranks is not available in bench"),
        ({"tune": "time"}, "tune: no function has tunables"),
        ({"reference": "b"}, "unknown reference 'b'"),
        ({"rtol": 2}, "rtol must be"),
        ({"work": lambda n: 0}, "work must be a number of at least 1"),
        ({"demand": 5}, "demand must give a kw.Demand"),
        ({"inputs": (np.ones(3),)}, "inputs must be a function"),
        ({"inputs": lambda size: 1}, "inputs: unknown argument 'size'"),
        ({"inputs": lambda n: None}, "inputs returned None"),
        ({"inputs": lambda n: 1 / 0}, "inputs failed: .*ZeroDivisionError"),
        ({"inputs": lambda: np.ones(3), "sizes": [1, 2]}, "all sizes would get the same data"),
        ({"functions": {}}, "no function to measure"),
        ({"functions": {"a": np.ones(3)}}, "the function 'a': expected a function, not ndarray"),
        ({"functions": {"a\nb": abs}}, "one line of text"),
    ],
)
def test_a_mistake_is_named_before_anything_is_measured(bench, keys, message):
    calls = []
    with pytest.raises(kw.BadInput, match=message):
        bench(**{"functions": {"a": calls.append}} | keys)
    assert calls == []


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"arrays": "pytorch"}, "did you mean 'torch'"),
        ({"tunables": [1]}, "tunables: give the values"),
        ({"tunables": {"tile": []}}, "tunables: the list is empty"),
    ],
)
def test_a_mistake_in_a_function_is_named(keys, message):
    with pytest.raises(kw.BadInput, match=message):
        kw.Function(abs, **keys)


def test_a_parameter_that_nothing_takes_gets_a_warning(bench):
    with pytest.warns(UserWarning, match="does not take 'widht'"):
        bench(abs, lambda n, width=3: np.ones(n), params={"widht": 5})
