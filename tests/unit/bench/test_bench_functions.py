"""What `kw.bench` makes of honest, wrong and raising functions, and of their arguments."""

import collections
import functools
import json
import sys
import time

import numpy as np
import pandas as pd
import pytest

import kernelwatt as kw
from kernelwatt.records import codec


def outcomes(cells):
    return {
        row.backend: f"{row.status}: {row.reason}".removesuffix(": ") for row in cells.itertuples()
    }


def test_each_function_gets_a_row_with_its_time_or_its_reason(bench):
    def broken(x):
        raise ValueError("no\nroom")

    cells = bench(
        {
            "numpy": np.sqrt,
            "raises": broken,
            "exits": lambda x: sys.exit(3),
            "off": lambda x: np.sqrt(x) * 1.001,
            "nothing": lambda x: None,
            "huge": lambda x: np.empty(2**50),
            "power": functools.partial(lambda x, p: x**p, p=0.5),
        }
    )
    found = outcomes(cells)
    assert (found["numpy"], found["power"]) == ("ok", "ok")
    line = broken.__code__.co_firstlineno + 1
    assert found["raises"] == f"failed: broken, line {line}: ValueError: no room"
    assert found["exits"].endswith("SystemExit: 3")
    assert found["off"].startswith("wrong: 2000 of 2000 numbers differ")
    assert found["nothing"].startswith("failed: it returned None")
    assert found["huge"].startswith("skipped: ")
    assert list(cells.kernel_s.notna()) == list(cells.ranked) == list(cells.status == "ok")
    for record in cells.record:
        assert codec.decode(codec.encode(record)) == record
        assert (record["format"], record["provenance"]["shared_process"]) == (4, True)
    first, last = cells.record.iloc[0], cells.record.iloc[-1]
    assert (first["params"], first["usage"]["peak_host_bytes"]) == ({}, None)
    assert first["provenance"]["versions"]["numpy"] == np.__version__
    assert first["answer"]["reference_backend"] == "numpy"
    assert "reference_backend" not in last["answer"]


def test_the_time_is_the_calls_and_leaves_out_restoring_its_arguments(bench):
    class SlowToCopy:
        def __deepcopy__(self, _):
            time.sleep(0.03)
            return SlowToCopy()

    def nap(x, _):
        time.sleep(0.001)
        return x

    cells = bench(nap, lambda n, rng: (rng.random(n), SlowToCopy()), sizes=10)
    [timing] = (record["timing"] for record in cells.record)
    assert 0.001 <= timing["kernel_s"] < 0.03 <= timing["phases_s"]["upload"]


@pytest.mark.parametrize("protocol", ["adaptive", "batch"])
def test_a_function_that_changes_its_arguments_always_gets_them_restored(bench, protocol):
    were_sorted = []

    def in_place(keys):
        were_sorted.append(list(keys) == sorted(keys))
        keys.sort()
        return keys

    for convert in (np.asarray, list):
        cells = bench(
            {"copy": sorted, "in place": in_place},
            lambda n, rng, convert=convert: convert(rng.random(n)),
            sizes=50,
            protocol=protocol,
        )
        assert outcomes(cells) == {"copy": "ok", "in place": "ok"}
    assert len(were_sorted) > 8
    assert not any(were_sorted)


@pytest.mark.parametrize(
    "function",
    [
        lambda a, x, by: x,
        lambda a, x, by: x[::-1],
        lambda a, x, by: float(x.sum()),
        lambda a, x, by: (x[by["order"]], {"scaled": a * x, "count": len(x)}),
        lambda a, x, by: pd.Series(x).rolling(3, min_periods=1).mean(),
        lambda a, x, by: x.tolist(),
    ],
)
def test_arguments_and_answers_may_have_any_form(bench, function):
    def slowed(*arguments):  # or it could be too short for the timer
        time.sleep(1e-5)
        return function(*arguments)

    cells = bench(slowed, lambda n, rng: (2.0, rng.random(n), {"order": rng.permutation(n)}))
    assert (outcomes(cells), cells.ranked[0]) == ({"slowed": "ok"}, True)


def test_a_model_or_a_counter_is_copied_like_any_argument(bench):
    class Model:
        calls = 0

        def __call__(self, x, counts):
            self.calls += 1
            return x * self.calls * counts["a"]

    model = Model()
    cells = bench(
        [lambda f, x, counts: f(x, counts), lambda f, x, counts: x * 2],
        lambda n, rng: (model, rng.random(n), collections.Counter("aa")),
    )
    assert (list(cells.status), model.calls) == (["ok", "ok"], 0)
    with pytest.raises(kw.BadInput, match="of the type generator cannot be copied"):
        bench(sum, lambda n: (k for k in range(n)))


def test_a_time_that_includes_copying_the_arguments_is_unranked(bench):
    cells = bench([np.sqrt, lambda x: np.sqrt(x, out=x)], protocol="batch")
    assert list(cells.ranked) == [True, False]
    assert "batch times too" in cells.warnings[1]


@pytest.mark.parametrize("kind", [pd.Series, pd.DataFrame, list])
def test_the_default_size_and_the_precision_are_those_of_the_largest_data(bench, kind):
    def inputs(rng):
        return kind(rng.random(500)), np.ones(3, "f4")

    cells = bench(lambda x, _: np.sqrt(x), inputs, sizes=None)
    assert (cells.n[0], cells.precision[0]) == (500, "f64")


def test_inputs_need_not_use_rng_and_the_users_arrays_are_never_written(bench):
    mine = np.asfortranarray(np.arange(600.0).reshape(20, 30))
    mine.flags.writeable = False

    def double(x):
        assert x.flags.f_contiguous
        x *= 2
        return x

    cells = bench([double, double], lambda: mine, sizes=None)
    assert outcomes(cells) == {"double": "ok", "double 2": "ok"}
    assert list(cells.n) == [600, 600]
    assert list(bench(np.sqrt, lambda m: np.ones(m), sizes=None, params={"m": [9, 5]}).n) == [9, 5]
    unseeded = bench(
        [np.sqrt, np.sqrt], lambda n: np.random.default_rng().random(n), sizes=[10, 20]
    )
    assert set(unseeded.status) == {"ok"}


def test_a_function_of_arrays_is_called_only_at_the_listed_sizes(bench):
    seen = set()
    bench(lambda x: seen.add(len(x)) or np.sort(x), sizes=[4096, 50_000])
    assert seen == {4096, 50_000}


def test_the_reference_can_be_named_or_given_and_its_failure_is_explained(bench):
    functions = {"broken": lambda x: 1 / 0, "off": lambda x: x + 1, "right": lambda x: x * 2}
    found = outcomes(bench(functions))
    assert found["broken"].endswith("ZeroDivisionError: division by zero")
    assert found["right"].startswith("failed: the reference 'broken' gave no answer")
    for reference in ("right", lambda x: x + x):
        cells = bench(functions, reference=reference)
        assert list(cells.status) == ["failed", "wrong", "ok"]
        assert ("reference_backend" in cells.record[2]["answer"]) == (reference == "right")


def test_tolerances_are_close_tos_but_integers_must_be_equal(bench):
    functions = [np.sqrt, lambda x: np.sqrt(x) * 1.001]
    assert list(bench(functions, rtol=0.01).status) == ["ok", "ok"]
    assert list(bench(functions, atol={"f32": 0.01}).status) == ["ok", "ok"]
    assert list(
        bench([lambda x, k=k: (x.max(), x.argmax() + 10**7 + k) for k in (0, 1)]).status
    ) == [
        "ok",
        "wrong",
    ]


@pytest.mark.parametrize(
    ("inputs", "precision"),
    [
        (lambda n, dtype: np.ones(n, dtype), "f32"),
        (lambda n: np.ones(n), "f64"),
        (lambda n, dtype: (np.ones(n), dtype(2), np.ones(3, "f2")), "f64"),
        (lambda n: np.ones(n, "c8"), "f32"),
        (lambda n: np.arange(n), "i64"),
        (lambda n: pd.Series(np.ones(n)), "f64"),
    ],
)
def test_the_record_has_the_precision_of_the_data(bench, inputs, precision):
    assert list(bench(lambda x, *_: x * 2, inputs).precision) == [precision]


def test_a_tuple_of_numbers_equals_a_tuple_of_arrays_without_dimensions(bench):
    functions = [lambda x: (x.min(), x.max()), lambda x: (np.array(x.min()), np.array(x.max()))]
    assert list(bench(functions).status) == ["ok", "ok"]


def test_a_difference_that_may_be_rounding_suggests_an_atol_that_passes_it(bench):
    functions = [lambda x: (x[1:] - x[:-1]) / 3, lambda x: x[1:] / 3 - x[:-1] / 3, lambda x: x[1:]]
    _, rounded, off = bench(functions).reason
    assert "rtol=1e-05" in rounded
    assert "atol" not in off
    atol = float(rounded.rpartition("pass atol=")[2])
    assert list(bench(functions, atol=atol).status) == ["ok", "ok", "wrong"]


@pytest.mark.parametrize("filler", [np.nan, -np.inf])
def test_nan_and_infinity_pass_only_where_the_reference_has_the_same(bench, filler):
    def masked(limit, other=filler, scale=1):
        return lambda x: np.where(x > limit, x * scale, other)

    wrong = masked(0.4), masked(0.6), masked(0.5, np.inf), masked(0.5, 0), masked(0.5, scale=2)
    cells = bench([masked(0.5), *wrong])
    assert (list(cells.status), cells.ranked[0]) == (["ok"] + ["wrong"] * 5, True)
    assert bench(masked(0.99)).status[0] == "wrong"


def test_a_masked_array_is_audited(bench, caplog):
    cells = bench(lambda x: x * 2, lambda n, rng: np.ma.masked_less(rng.random(n), 0.5), sizes=1e4)
    assert (cells.ranked[0], caplog.text) == (True, "")


def test_one_functions_error_settings_do_not_reach_the_next(bench):
    functions = [lambda x: np.seterr(all="raise") and x * 2, lambda x: x * 2 + x * 1e-30 * 1e-30]
    assert list(bench(functions).status) == ["ok", "ok"]


def test_f64_data_get_the_tolerance_of_f64_unasked(bench):
    cells = bench([np.sqrt, lambda x: np.sqrt(x) * (1 + 1e-8)], lambda n, rng: rng.random(n))
    assert list(cells.status) == ["ok", "wrong"]


def test_each_combination_of_the_keys_is_a_row(bench):
    seen = set()

    def scaled(x, width, *, tile):
        seen.add((x.dtype.name, len(x), width, tile))
        return x + x

    cells = bench(
        {"a": kw.Function(scaled, tunables={"tile": [16, 8]}, note="tiled"), "b": np.add},
        lambda n, dtype, rng, width: (rng.random(n).astype(dtype), width),
        backends="a",
        sizes="10..100",
        precisions=[np.float64, "bf16"],
        params=[{"width": np.int64(3)}, {"width": [3, 5]}],
        max_n={"a": 10},
        workload="scaling",
        unit="tap",
        work=lambda n, width: n * width + 0.2,
    )
    assert seen == {(name, 10, width, 16) for name in ("float64", "bfloat16") for width in (3, 5)}
    assert list(cells.precision) == ["f64"] * 4 + ["bf16"] * 4
    assert [json.loads(text)["width"] for text in cells.params] == [3, 3, 5, 5] * 2
    assert list(cells.status) == ["ok", "skipped"] * 4
    assert cells.rate[2] == pytest.approx(50 / cells.kernel_s[2])
    assert {(r["workload"], r["unit"], r["note"]) for r in cells.record} == {
        ("scaling", "tap", "tiled")
    }


def test_the_source_hash_follows_the_code_and_not_its_layout(bench):
    def hashed(helper="return x * SCALE", scale=2, tile=1):
        names = {"__name__": "notebook", "SCALE": scale}
        exec(f"def helper(x):\n {helper}\ndef f(x, tile):\n return helper(x)", names)
        function = kw.Function(names["f"], tunables={"tile": tile})
        return bench({"f": function}, reference=abs, max_n={"f": 1}).source_hash[0]

    assert hashed() == hashed('"""Scale it."""\n\n return (x  *  SCALE)  # twice')
    assert len({hashed(), hashed("return x + SCALE"), hashed(scale=3), hashed(tile=2)}) == 4


def test_a_library_that_cannot_run_is_skipped(bench, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    monkeypatch.setattr("kernelwatt.runtimes.cuda.probe.probe", lambda: {"problem": "none here"})
    functions = {name: kw.Function(abs, arrays=name) for name in ("numpy", "cupy", "torch")}
    assert outcomes(bench(functions)) == {
        "numpy": "ok",
        "cupy": "skipped: no GPU: none here",
        "torch": "skipped: torch is not installed",
    }
    assert set(bench(functions, reference="cupy").status) == {"skipped"}
