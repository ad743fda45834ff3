"""`kw.bench` with `tunables=` and `tune=`."""

import json
import time

import numpy as np
import pytest

import kernelwatt as kw
from kernelwatt.bench.measured import MeasuredFunction


def slow(x, ms, shape):
    if shape == (0, 0):
        raise ValueError("no such shape")
    time.sleep(ms / 1000)
    return np.sqrt(x) + (ms == 0)


# The gaps around the winner and the three leaders are wide, so that a busy machine keeps them.
SLOW = kw.Function(
    slow,
    tunables={"ms": [60, 0, 1, 59, 21, 20], "shape": [(1, 2), (0, 0)]},
    restrictions="shape != (0, 0) or ms == 1",
)


def by_variant(cells):
    own = cells[cells.backend == "slow"]
    return {
        json.loads(row.tunables)["ms"]: row
        for row in own.itertuples()
        if "0, 0" not in row.tunables
    }


def test_a_wrong_variant_never_wins_and_the_winner_can_be_pasted(bench, capsys, tmp_path):
    cells = bench({"slow": SLOW, "plain": np.sqrt}, tune="time")
    found = by_variant(cells)
    assert {ms: row.status for ms, row in found.items()} == {
        **dict.fromkeys((1, 20, 21, 60), "ok"),
        0: "wrong",
    }
    assert "no such shape" in cells.reason[cells.status == "failed"].item()
    assert cells[cells.winner].tunables.item() == found[1].tunables
    assert cells.winner[cells.backend == "plain"].isna().all()

    line = capsys.readouterr().out.splitlines()[-1].strip()
    assert list(by_variant(bench({"slow": SLOW}, **eval(f"dict({line})")))) == [1]
    kw.report(cells, tmp_path)
    assert "7 of 7 variants were tried" in (tmp_path / "index.html").read_text()
    assert kw.load(tmp_path).winner.sum() == 1


def test_listed_variants_are_checked_against_the_default(bench):
    found = by_variant(bench({"slow": SLOW}, tunables={"slow": {"ms": [0, 2]}}))
    assert {ms: row.status for ms, row in found.items()} == {0: "wrong", 2: "ok"}


def test_listed_values_narrow_a_search_and_the_default_is_still_measured(bench):
    keys = {"tune": "time", "tunables": {"slow": {"ms": 2, "shape": (1, 2)}}}
    assert sorted(by_variant(bench({"slow": SLOW}, **keys))) == [2, 60]


def test_the_reference_takes_the_first_variant_that_is_allowed(bench):
    tunables = {"ms": [1], "shape": [(0, 0), (1, 2)]}
    cells = bench(kw.Function(slow, tunables=tunables, restrictions="shape != (0, 0)"), tune="time")
    assert list(cells.status) == ["ok"]


def test_without_a_meter_there_is_no_search_for_energy(bench, monkeypatch):
    monkeypatch.setattr("kernelwatt.runtimes.host.rapl.skip_reason", lambda: "none here")
    with pytest.warns(UserWarning, match="no search for energy.*none here"):
        assert list(by_variant(bench({"slow": SLOW}, tune="energy"))) == [60]


def test_a_search_stops_if_the_gpu_is_lost_and_blames_no_later_variant(bench, monkeypatch):
    monkeypatch.setattr(MeasuredFunction, "has_lost_gpu", True)
    cells = bench({"slow": SLOW}, tune="time")
    assert list(cells.status) == ["wrong", "failed"]
    assert "restart Python" in cells.reason[1]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"tune": "speed"}, "unknown objective"),
        ({"max_variants": 3}, "add tune="),
        ({"tunables": {"slow": {"sm": 1}}}, "unknown tunable 'sm'"),
        ({"tunables": {"ms": [1]}}, "unknown function 'ms'"),
        ({"tunables": {"slow": [{"ms": 1}, {"ms": 2}]}, "tune": "time"}, "not several mappings"),
    ],
)
def test_a_mistake_is_named(bench, keys, message):
    with pytest.raises(kw.BadInput, match=message):
        bench({"slow": SLOW}, **keys)
