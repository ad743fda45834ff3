"""The ready checks pass right answers, and only those."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.records import metered, record
from support.reports import text

from kernelwatt import Estimate, MonteCarlo, Problem, agrees_with, close_to, exactly
from kernelwatt.api import tolerances


def verdict_on(own_check, result, precision="f32", n=10_000, seed=1):
    @dataclass(frozen=True)
    class Own(MonteCarlo):
        check = own_check

    return Own(n, precision, seed).check(result)


def fault(own_check, result, **keys):
    return "; ".join(verdict_on(own_check, result, **keys).faults)


@pytest.mark.parametrize(
    ("right", "result", "message"),
    [
        (np.arange(3), [0, 1, 2], ""),
        ({"a": 1j, "b": (np.eye(2), True)}, {"b": [np.eye(2), True], "a": 1j}, ""),
        (np.eye(3), np.eye(3)[::-1], "4 of 9 numbers differ: the answer[0, 0] is 0.0, and the"),
        (np.array([2**60]), np.array([2**60 + 1]), "the answer[0] is 1152921504606846977"),
        (np.uint8([1]), np.uint8([2]), "is 2, and the reference's 1"),
        (1.0, np.nextafter(1, 2), "the answer is 1.0000000000000002"),
        (np.ones(3), np.ones((3, 1)), "has the shape (3, 1), and the reference's (3,)"),
        (np.ones(3), 1.0, "has the shape ()"),
        (np.ones(3), None, "the answer is missing"),
        (np.ones(3), "111", "is not made of numbers"),
        (np.ones(1), [np.nan], "is nan"),
        ([np.nan], [np.nan], "the reference left the answer partly unwritten"),
        (None, None, "is missing"),
        ([], [], "checks nothing"),
        ({"a": 1, "b": 2}, {"a": 1}, "where the reference gave the answer['a'], the answer['b']"),
    ],
)
def test_exactly(right, result, message):
    found = fault(exactly(lambda _: right), result)
    assert message in found if message else found == ""


@given(st.integers(0, 99), st.sampled_from([-1, 1]), st.sampled_from(["f32", "f64"]))
def test_one_number_past_its_tolerance_is_caught_in_any_chunk(monkeypatch, index, sign, precision):
    monkeypatch.setattr(tolerances, "CHUNK", 7)
    right, rtol = np.linspace(-3, 5, 100), tolerances.DEFAULT_RTOL[precision]
    check = close_to(lambda _: right, atol={precision: 2 * rtol})
    for share in (0.99, 1.01):
        result = right.copy()
        result[index] += sign * share * rtol * (2 + abs(right[index]))
        found = fault(check, result, precision=precision)
        assert f"1 of 100 numbers differ: the answer[{index}]" in found if share > 1 else not found


def test_a_tolerance_that_checks_nothing_is_refused():
    assert "would pass zeros" in fault(close_to(lambda _: [1e-9], atol=1e-8), [0.0])
    for keys in ({"rtol": 1}, {"atol": -1}, {"rtol": {"f32": "1e-3"}}, {"atol": float("nan")}):
        with pytest.raises(ValueError, match="must be a number"):
            close_to("numpy", **keys)


def test_the_reference_has_an_input_of_its_own_and_runs_once():
    calls = []

    class Sorted(Problem):
        keys = cached_property(lambda self: np.arange(self.n))
        check = exactly(lambda problem: calls.append(1) or problem.keys)

    problem = Sorted(5, "f32")
    problem.keys[:] = 0
    assert problem.check(problem.keys).faults
    assert not problem.check(np.arange(5)).faults
    assert calls == [1]


def sampled(problem, bias=0.0):
    values = np.random.default_rng(problem.seed).exponential(size=problem.n) + bias
    return Estimate(values.mean(), values.std() / problem.n**0.5)


def test_independent_estimates_agree_and_a_bias_of_ten_errors_does_not():
    check, differences = agrees_with(sampled), []
    for seed in range(300):
        problem = type("Drawn", (), {"seed": seed, "n": 10_000})
        answer, faults, *_ = verdict_on(check, sampled(problem), seed=seed)
        assert not faults
        differences.append((answer["value"] - answer["reference_value"]) / 0.01 / 2**0.5)
        assert "standard errors from" in fault(check, sampled(problem, 0.14), seed=seed)
    assert np.std(differences) == pytest.approx(1, abs=0.15)  # so the seeds differ


@pytest.mark.parametrize(
    ("result", "message"),
    [
        ((1.0, 0.0), "standard error is 0"),
        ((1.5, 0.5), "too large for a useful check"),
        ((np.nan, 0.01), "the backend gave no Estimate"),
        ((1.0, -0.01), "the backend gave no Estimate"),
        (1.0, "the backend gave no Estimate"),
        ((np.ones(2), np.ones(2)), "the backend gave no Estimate"),
    ],
)
def test_an_estimate_that_cannot_be_checked_is_refused(result, message):
    assert message in fault(agrees_with(sampled), result)


def test_the_reference_may_be_smaller_or_exact():
    answer = verdict_on(agrees_with(sampled, n=1e3), (1.0, 1e-5), n=10**10).answer
    assert answer["reference_n"] == 1000
    assert answer["target_error"] == pytest.approx(answer["reference_value"] / 1000)
    assert not fault(agrees_with(lambda _: (1, 0)), (1.049, 0.01))
    assert fault(agrees_with(lambda _: (1, 0)), (1.051, 0.01))


def test_the_report_ranks_by_the_time_and_the_joules_to_an_error():
    def answer(error):
        reference = {"reference_standard_error": 0.02, "reference_n": 10**9}
        return {"value": 1.5, "standard_error": error, "target_error": 0.001, **reference}

    cells = [record("quick", 1.0, answer=answer(0.02)), record("sure", 3.0, answer=answer(0.01))]
    costly = metered("sure")
    costly["energy"]["kernel"]["joules_per_unit"] = 5e-9
    shown = text([*cells, metered("quick"), costly]).partition("To a standard error of 0.001")[2]
    gpu = cells[0]["device"]
    assert f"1 sure {gpu} 1.5 0.01 1e+11 300 s 1.00× 500 J 2" in shown
    assert f"2 quick {gpu} 1.5 0.02 4e+11 400 s 1.33× 400 J 1" in shown
    assert "sure states a smaller standard error" in shown
    assert "quick states" not in shown
    assert "To a standard error" not in text([record(answer=answer("small"))])
