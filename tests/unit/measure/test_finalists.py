"""Which variants of a search are measured in full, and how one is tried quickly."""

from dataclasses import dataclass

import numpy as np
import pytest

from kernelwatt import Backend, Problem, Verdict
from kernelwatt.api.backend import variant_of
from kernelwatt.measure import sampling
from kernelwatt.measure.tuning import finalists, trial
from kernelwatt.runtimes.host.runtime import HostRuntime

OK = {"status": "ok", "reason": ""}
WRONG = {"status": "wrong", "reason": "planted"}


def chosen(*stages, objective="time", default=9):
    """Choose among variants 0 to 9, each slower than the last. A stage has outcomes by variant."""
    trials = [{"tunables": {"k": k}, **OK, "kernel_s": 1 + k / 10} for k in range(10)]
    measure = [lambda variant, own=own: own.get(variant["k"], OK) for own in stages]
    found = finalists.choose(trials, {"k": default}, objective, measure)
    return [own["k"] for own in found], [t["tunables"]["k"] for t in trials if t["reason"]]


def test_the_leaders_and_the_default_are_finalists():
    assert chosen({}) == ([0, 1, 2, 9], [])
    assert chosen({}, default=1) == ([0, 1, 2], [])


def test_the_next_leader_steps_in_for_one_that_is_wrong_or_unranked():
    assert chosen({0: WRONG, 2: OK | {"unranked": ["x"]}}) == ([1, 2, 3, 4, 9], [0])


def test_a_fault_in_a_later_measurement_rejects_a_finalist():
    assert chosen({}, {1: WRONG}) == ([0, 2, 9], [1])
    assert chosen({}, dict.fromkeys([0, 1, 2, 9], WRONG)) == ([3, 4, 5], [0, 1, 2, 9])
    assert chosen(dict.fromkeys(range(10), WRONG))[0] == []


def test_a_search_for_energy_meters_more_of_the_promising_variants():
    assert chosen({}, objective="energy")[0] == [0, 1, 2, 9, 3, 4, 5]


@dataclass(frozen=True)
class Ones(Problem):
    unit = "one"

    def check(self, result):
        checked.append(1)
        return Verdict({}, [] if abs(result - 1).max() < 0.1 else ["not ones"])


class Fill(Backend):
    outputs = ("y",)

    def allocate(self):
        self.y, self.runs = np.empty(self.problem.n), 0

    def run(self):
        self.runs += 1
        if self.value is not None or self.runs == 1:
            self.y[:] = self.value or 1


checked = []


@pytest.mark.parametrize(
    ("value", "status", "checks"),
    [(1, "ok", 1), (1.05, "ok", 2), (2, "wrong", 2), (None, "wrong", 2)],
)
def test_only_an_answer_equal_to_a_right_one_is_spared_its_check(
    value, status, checks, monkeypatch
):
    monkeypatch.setattr(trial, "MIN_BYTES_PER_S", 1e30)
    monkeypatch.setattr(sampling, "WARM_UP_S", 0.001)
    checked.clear()
    trials = trial.Trials(Ones(10, "f64"), 0.01)
    variants = {"value": 1}, {"value": value}
    found = [trials.run(own, variant_of(Fill, own), HostRuntime()) for own in variants]
    assert ([own["status"] for own in found], len(checked)) == (["ok", status], checks)
