"""The overview's winners, and the comparison of GPU models."""

import pytest
from support.records import CEILING, loop, metered, record, repeated
from support.reports import report, table, text

from kernelwatt.analysis.gpus import gpu_comparisons
from kernelwatt.analysis.headlines import headlines
from kernelwatt.analysis.measurements import Measurements


def lines(*records):
    return headlines(Measurements(list(records)))


def names(ranking):
    return [cell["backend"] for cell in ranking.cells]


def row(*records):
    [found] = table(report(list(records))[1], "tables/headlines")
    return found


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
    shown = text([a, b, *energies, record("store", 1, **CEILING)])
    assert "a 2 s 1.50× over b 50.0% of write bandwidth b b 1 nJ per number" in shown


def test_two_scattered_passes_do_not_tie_with_a_total_that_is_ten_times_shorter():
    slow = record("slow", 4)
    slow["timing"] |= {"total_s": 20, "total_samples_s": [15, 25]}
    assert row(record("fast", 1), slow)["Fastest in total"] == "fast"


@pytest.mark.parametrize(
    ("a", "winners", "note"),
    [
        ([1, 2, 40, 400], "b", "from n = 1,000 to 1e4; not the same at other n"),
        ([3.001, 3, 40, 400], "b", "from n = 1,000 to 1e4; not the same at other n"),
        ([1, 2, 3, 4], "a", "from n = 10 to 1e4"),
        ([1, 2, 3, 5.001], "b, a", "tied; not the same at other n"),
    ],
)
def test_the_overview_says_at_which_sizes_its_winners_win(a, winners, note):
    found = row(*timed(a=a, b=[3, 3, 4, 5]))
    assert (found["Fastest kernel"], found["Fastest kernel, note"]) == (winners, note)


def test_a_winner_at_a_size_that_the_leader_skipped_is_not_given_the_leaders_range():
    cells = timed(a=[1, 1, 1, 1], b=[2, 2, 2], c=[3, 3, 3], d=[4, 4, 4, 4], e=[5, 5, 5])
    found = row(*(cell for cell in cells if (cell["backend"], cell["n"]) != ("a", 1000)))
    assert (found["Fastest kernel"], found["Fastest kernel, note"]) == (
        "b",
        "not the same at other n",
    )


def test_a_tie_that_comes_from_wide_intervals_is_called_so():
    shown = text([*repeated([1, 1.01], "a"), *repeated([1.5, 1.51], "b"), *repeated([4, 5.5], "c")])
    assert "a and c are tied; a is 1.50× ahead of b" in shown
    assert "The tie with c only means that the intervals are too wide" in shown


def test_a_size_that_few_reached_does_not_decide():
    [line] = lines(*timed(a=[1, 1], b=[2, 2], c=[3, 3, 3]))
    assert (line.cell["n"], names(line.kernel)) == (100, ["a", "b", "c"])


def test_each_device_and_the_included_bundles_are_ranked_apart():
    cells = [record("a", 1, origin="b"), record("b", 2, device_kind="cpu", device="Host")]
    found = lines(*cells, record("c", 3), record("d", 0.1, status="wrong"))
    assert [names(line.kernel) for line in found] == [["c"], ["b"], ["a"]]


def test_gpus_are_compared_at_their_largest_common_size():
    first = [record("a", n, n=n) for n in (10, 100, 1000)]
    second = [record("a", n / 4, n=n, device="Other", origin="b") for n in (10, 100)]
    [comparison] = gpu_comparisons(Measurements([*first, *second, record("b")]))
    [pair] = comparison.pairs
    assert (pair.first.cell["n"], pair.speed_up.value, pair.is_same_source) == (100, 4, True)
    plotted = table(report([*first, *second])[1], "cards", "figures")
    assert {own["x"] for own in plotted} == {"10", "100"}
    assert "not the same source" not in text([*first, *second])
    assert "not the same source" in text([*first, *(r | {"source_hash": "1"} for r in second)])
    assert (
        gpu_comparisons(Measurements([*first, *(r | {"precision": "f64"} for r in second)])) == []
    )


def test_every_backend_compares_two_gpus_in_the_same_direction():
    included = [record(b, device=gpu, origin="x") for b in "ab" for gpu in ("H100", "H200")]
    [comparison] = gpu_comparisons(Measurements([*included, record("a", device="H200")]))
    assert [pair.first.cell["device"] for pair in comparison.pairs] == ["H200", "H200"]


def test_a_line_says_which_of_a_workloads_problems_it_is():
    cells = [record(name, params={"seed": 1, "gas": "argon"}) for name in "ab"]
    assert lines(*cells)[0].parameters == ""
    [line] = lines(*cells, record(kernel_s=0.1, params={"seed": 1, "gas": "neon"}))
    assert line.parameters == "gas = argon: one of 2 parameter sets"


def test_a_sweep_of_a_parameter_shows_its_fastest_cell_and_compares_the_others():
    times = {64: 2, 128: 1, 256: 3}
    cells = [record("a", s, params={"block": k}, measured_at=f"{k}") for k, s in times.items()]
    found = row(*cells)
    assert (found["Kernel (s)"], found["Lead, note"]) == ("1", "the only backend")
    assert "block = 128: the shortest time of 3 parameter sets" in found["Workload, note"]
    compared = table(report(cells)[1], "parameters-card")
    assert {own["Parameters"]: int(own["Kernel (s)"]) for own in compared} == {
        f"block = {block}": seconds for block, seconds in times.items()
    }


def test_of_two_problems_with_one_winner_a_line_takes_that_with_an_energy():
    neon, argon = ({"params": {"gas": gas}} for gas in ("neon", "argon"))
    fuller = [record(name, seconds, **neon) for seconds, name in enumerate("abc", 1)]
    energy = metered("a", **argon)
    for seconds, gas in (1, "argon"), (3, "neon"):
        [line] = lines(*fuller, record("a", seconds, **argon), record("b", 2, **argon), energy)
        assert line.cell["params"] == {"gas": gas}
