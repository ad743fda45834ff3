"""Parsing numbers, sizes, ranges and parameters."""

from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kernelwatt.analysis import units
from kernelwatt.api.errors import BadInput
from kernelwatt.config import parsers
from kernelwatt.workloads.slab.problem import Slab

sizes = st.integers(1, 2**62)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1e9", [10**9]),
        ("2.5E+3", [2500]),
        ("2^20", [2**20]),
        ("2 ** 20 - 1", [2**20 - 1]),
        ("2*10^9", [2 * 10**9]),
        ("10_000", [10_000]),
        ("10 000", [10_000]),
        ("1,000,000", [10**6]),
        ("1000.0", [1000]),
        ("9007199254740993", [2**53 + 1]),
        ("1e4..1e6", [10**4, 10**5, 10**6]),
        ("2^3 .. 2^5", [8, 16, 32]),
        ("1e2..1e6 x100", [100, 10**4, 10**6]),
        ("100..300 +100", [100, 200, 300]),
    ],
)
def test_sizes(text, expected):
    assert parsers.sizes(text) == expected


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("0", "from 1"),
        ("-5", "from 1"),
        ("1.5", "fractional"),
        ("1e-3", "fractional"),
        ("1e400", "from 1"),
        ("1e99999999999", "not a number"),
        ("9^9^9", "not a number"),
        ("nan", "not a number"),
        ("true", "not a number"),
        ("1,5", "ambiguous"),
        ("100,200", "ambiguous"),
        ("100,200,300", "ambiguous"),
        ("100 200", "ambiguous"),
        ("10.000", "ambiguous"),
        ("000", "10_000"),
        ("1e6..1e4", "backwards"),
        ("1e4..5e6", "short of its end"),
        ("1..10 x1", "never ends"),
        ("1..1e12 +1", "100,000 cells"),
    ],
)
def test_bad_sizes(text, complaint):
    with pytest.raises(BadInput, match=complaint):
        parsers.sizes(text)


def test_a_parameter_keeps_its_type_and_its_bounds():
    declared = Slab.parameters()
    assert repr(parsers.parameter("1e1", declared["layers"])) == "10"
    assert repr(parsers.parameter("2", declared["opacity"])) == "2.0"
    assert parsers.parameter("1e-12", declared["opacity"]) == 1e-12
    for name, text in [("layers", "0"), ("layers", "2.5"), ("opacity", "-1"), ("seed", "2^63")]:
        with pytest.raises(BadInput):
            parsers.parameter(text, declared[name])


@given(sizes)
def test_any_size_reads_back(n):
    for text in (str(n), f"{n:_}", f"{n:_}".replace("_", "\u2009"), f"{n}e0", f"{n}0e-1"):
        assert parsers.size(text) == n


@given(st.integers(1, 99), st.integers(0, 15), st.integers(0, 62))
def test_the_report_prints_sizes_exactly(digits, zeros, exponent):
    for n in (digits * 10**zeros, 2**exponent):
        assert parsers.size(units.size(n).replace(",", "_")) == n


@given(st.text("0123456789.eE^*+-_, x×'", max_size=14) | st.text(max_size=8))
def test_any_text_gives_sizes_or_a_message(text):
    with suppress(BadInput):
        assert all(type(n) is int and 1 <= n <= 2**62 for n in parsers.sizes(text))
