"""Mistakes in a plugin that would give the right answer but a wrong time."""

from functools import cached_property

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from support.records import record
from support.reports import text

from kernelwatt import Backend, Problem, Verdict, exactly
from kernelwatt.analysis.cells_csv import cells_csv
from kernelwatt.measure.smoke_test import SmokeTestError, run_smoke_test
from kernelwatt.measure.timing import solve
from kernelwatt.runtimes.host.runtime import HostRuntime
from kernelwatt.runtimes.plugin_runtime import for_plugins


class Sorting(Problem):
    keys = cached_property(lambda self: np.random.default_rng(1).random(self.n))
    check = exactly(lambda problem: np.sort(problem.keys))


class InPlace(Backend):
    outputs = ()

    def upload(self):
        self.keys = self.problem.keys.copy()

    def run(self):
        self.keys.sort()

    def download(self):
        return self.keys


class Aliased(InPlace):
    def upload(self):
        self.keys = np.asarray(self.problem.keys)


class CopiedOnce(InPlace):
    allocate, upload = InPlace.upload, Backend.upload


class WithHalo(Backend):
    outputs = ("y",)

    def allocate(self):
        self.device, self.scratch = "cpu", np.zeros(self.problem.n + 1)

    def run(self):
        self.scratch[1:] = self.problem.keys
        self.y = np.sort(self.scratch)[1:] + self.scratch[0]


def host():
    return for_plugins(HostRuntime)()


@pytest.mark.parametrize(
    ("backend", "message"),
    [(Aliased, "does not leave problem.keys"), (CopiedOnce, "what the last left in self.keys")],
)
def test_a_sort_of_sorted_keys_is_refused(backend, message):
    assert solve(backend, Sorting(2000, "f64"), host())["status"] == "ok"
    with pytest.raises(SmokeTestError, match=message):
        run_smoke_test(backend, Sorting(2000, "f64"), host())


@pytest.mark.parametrize("backend", [InPlace, WithHalo])
def test_a_restored_input_and_scratch_memory_are_accepted(backend):
    run_smoke_test(backend, problem := Sorting(2000, "f64"), host())
    assert solve(backend, problem, host())["status"] == "ok"


def test_an_attribute_that_hides_a_method_is_refused():
    class Hiding(InPlace):
        def allocate(self):
            self.seed = 1

    with pytest.raises(SmokeTestError, match=r"sets self\.seed"):
        run_smoke_test(Hiding, Sorting(99, "f64"), host())


@pytest.mark.parametrize("value", [32, np.zeros(4)])
def test_a_backend_may_not_change_its_tunable(value):
    class Tiled(InPlace):
        tunables = {"tile": [16, 32]}  # noqa: RUF012
        chosen = 16

        def allocate(self):
            super().allocate()
            self.tile = self.chosen

    run_smoke_test(Tiled, Sorting(99, "f64"), host())
    Tiled.chosen = value
    with pytest.raises(SmokeTestError, match="a tunable and must stay 16"):
        run_smoke_test(Tiled, Sorting(99, "f64"), host())


def test_a_check_that_lets_nan_pass_is_refused():
    class Lax(Sorting):
        answer = False

        def check(self, y):
            error = abs(y - np.sort(self.keys)).max()
            return Verdict({"error": error} if self.answer else {}, ["off"] * bool(error > 1e-9))

    class Partly(WithHalo):
        def run(self):
            self.y = np.full(self.problem.n, np.nan)

    with pytest.raises(SmokeTestError, match="passes the check with its outputs poisoned"):
        run_smoke_test(WithHalo, Lax(99, "f64"), host())
    Lax.answer = True
    assert "error is NaN" in solve(Partly, Lax(99, "f64"), host())["reason"]


def test_a_reference_cannot_overwrite_the_answer():
    shared = np.zeros(9)

    class Shared(Problem):
        check = exactly(lambda _: np.add(0, np.arange(9), out=shared))

    problem = Shared(9, "f64")
    for _ in range(2):
        shared[:] = -1
        assert problem.check(shared).faults


@pytest.mark.parametrize("wrap", [pd.Series, sparse.coo_array])
def test_an_output_may_be_of_another_library(wrap):
    class Wrapped(Backend):
        outputs = ("y",)

        def run(self):
            self.y = wrap(np.sort(self.problem.keys))

    run_smoke_test(Wrapped, problem := Sorting(99, "f64"), host())
    assert solve(Wrapped, problem, host())["status"] == "ok"


@pytest.mark.parametrize(
    ("reference", "reason"),
    [
        ('"plain"', "the reference's standard error is"),
        ("lambda _: (0.5, 0)", "its standard error is"),
    ],
)
def test_an_error_that_does_not_fall_with_n_is_wrong(home, reference, reason):
    problem = f"class P(MonteCarlo):\n    unit = 'draw'\n    check = agrees_with({reference})"
    home.write("mean/problem.py", f"from kernelwatt import *\n{problem}")
    home.write(
        "mean/plain.py",
        """
        import kernelwatt, numpy as np

        class Plain(kernelwatt.Backend):
            outputs = ("y",)

            def run(self):
                draws = np.random.default_rng(self.problem.seed).random(self.problem.n)
                self.y = draws.mean(), draws.std() / 1
        """,
    )
    command = "solve", "mean", "--plugin", "mean", "--backend", "plain", "-n", "1e4"
    assert home.json(*command, expect=1)["reason"].startswith(reason)
    home.edit("mean/plain.py", "/ 1", "/ len(draws) ** 0.5")
    assert home.json(*command)["status"] == "ok"


@pytest.mark.parametrize(
    ("timing", "warning"),
    [
        ({"enqueue_s": 3e-3}, "spends 3 ms on the host"),
        ({"phases_s": {"run": 0.1}}, "takes 5000 times its kernel time for a fresh pass"),
    ],
)
def test_a_suspicious_time_gets_a_warning(timing, warning):
    cell = record(kernel_s=2e-5, provenance={"sources": {"plugin:mine/a.py": "0"}})
    plain = text([cell])
    cell["timing"] |= timing
    assert warning not in plain
    assert warning in text([cell])
    assert warning in cells_csv([cell])
