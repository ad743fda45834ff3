"""The report's first table, and its comparison of GPU models."""

import pytest
from support.records import CEILING, loop, metered, record, text

from kernelwatt.analysis.ceilings import Ceilings
from kernelwatt.analysis.gpus import gpu_comparisons
from kernelwatt.analysis.headlines import WinningRange, headlines
from kernelwatt.analysis.measurements import Measurements


def lines(*records):
    return headlines(Measurements(list(records)), Ceilings(records))


def names(measurements):
    return [measurement.cell["backend"] for measurement in measurements]


def timed(**seconds):
    """Return cells with these kernel times for each backend, at n = 10, 100 and so on."""
    return [
        record(backend, kernel_s, n=10**power)
        for backend, own in seconds.items()
        for power, kernel_s in enumerate(own, 1)
    ]


def test_kernel_total_and_energy_each_have_their_winner():
    a, b = record("a", 2), record("b", 3)
    b["timing"] |= {"total_s": 1, "total_samples_s": [1] * 5}
    energies = metered("a", loops={"kernel": loop(4e-9)}), metered("b", loops={"kernel": loop()})
    records = [a, b, *energies, record("store", 1, **CEILING)]
    [line] = lines(*records)
    assert names(win.best for win in (line.kernel, line.total, line.energy)) == ["a", "b", "b"]
    assert line.limit_share.share == 0.5
    expected = "a 2 s 1.50× ahead of b 50.0% of write bandwidth b 1 s 4.00× ahead of a b 1 nJ 4.00×"
    assert expected in text(records)


def test_a_difference_within_the_spread_between_processes_is_a_tie():
    [line] = lines(record("a", 1), record("b", 1.012), record("c", 1.05))
    assert (names(line.kernel.tied), line.kernel.runner_up.cell["backend"]) == (["b"], "c")


def test_the_winner_changes_where_the_times_cross():
    cells = timed(a=[1, 2, 40, 400], b=[3, 3, 4, 5])
    assert lines(*cells)[0].kernel.ranges == [
        WinningRange("a", 10, 100),
        WinningRange("b", 1000, 10_000),
    ]
    assert "a up to 100, b from 1,000" in text(cells)


def test_a_tie_is_no_change_of_winner():
    [line] = lines(*timed(a=[1, 2.001, 3.001], b=[2, 2, 3]))
    assert line.kernel.ranges == [WinningRange("a", 10, 1000)]


def test_a_size_that_few_reached_does_not_decide():
    [line] = lines(*timed(a=[1, 1], b=[2, 2], c=[3, 3, 3]))
    assert (line.kernel.best.cell["n"], names(line.kernel.ranking)) == (100, ["a", "b", "c"])


def test_each_device_and_the_included_bundles_are_ranked_apart():
    cells = [record("a", 1, origin="b"), record("b", 2, device_kind="cpu", device="Host")]
    found = lines(*cells, record("c", 3), record("d", 0.1, status="wrong"))
    assert [names(line.kernel.ranking) for line in found] == [["c"], ["b"], ["a"]]


def test_gpus_are_compared_at_their_largest_common_size():
    first = [record("a", n, n=n) for n in (10, 100, 1000)]
    second = [record("a", n / 4, n=n, device="Other", origin="b") for n in (10, 100)]
    [comparison] = gpu_comparisons(Measurements([*first, *second, record("b")]))
    [pair] = comparison.pairs
    assert (pair.first.cell["n"], pair.ratio, pair.is_same_source) == (100, pytest.approx(4), True)
    assert "not the same source" not in text([*first, *second])
    assert "not the same source" in text([*first, *(r | {"source_hash": "1"} for r in second)])
    assert (
        gpu_comparisons(Measurements([*first, *(r | {"precision": "f64"} for r in second)])) == []
    )


def test_a_leader_that_stops_is_not_said_to_be_overtaken():
    assert "a at 10 (not measured beyond), b at 100" in text(timed(a=[1], b=[5, 5], c=[9, 9]))


def test_a_line_says_which_of_a_workloads_problems_it_is():
    cells = [record(name, params={"seed": 1, "gas": "argon"}) for name in "ab"]
    assert lines(*cells)[0].variant == ""
    assert lines(*cells, record(params={"seed": 1, "gas": "neon"}))[0].variant == "gas = argon"


def test_of_two_problems_with_one_winner_a_line_takes_that_with_an_energy():
    neon, argon = ({"params": {"gas": gas}} for gas in ("neon", "argon"))
    fuller = [record(name, seconds, **neon) for seconds, name in enumerate("abc", 1)]
    energy = metered("a", **argon)
    [line] = lines(*fuller, record("a", 1, **argon), record("b", 2, **argon), energy)
    assert (line.variant, bool(line.energy)) == ("gas = argon", True)
    [line] = lines(*fuller, record("a", 3, **argon), record("b", 2, **argon), energy)
    assert (line.variant, line.energy) == ("gas = neon", None)
