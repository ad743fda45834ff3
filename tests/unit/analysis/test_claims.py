"""Each kind of claim: which cells it uses, its value, and its verdict."""

from collections import namedtuple

import pytest
from support.claims import evaluated
from support.records import CEILING, loop, metered, record

from kernelwatt.analysis import groups
from kernelwatt.analysis.claims import operands
from kernelwatt.analysis.claims.verdicts import FAILS, HOLDS, OTHER_MAGNITUDE, UNTESTABLE, verdict
from kernelwatt.records import key
from kernelwatt.records.key import Axes

RATIO = "ratio: [cupy, cuda], published: 2"
CROSSOVER = "crossover: [numpy, cuda], published: 100"
ON_CPU = {"device": "Host", "device_kind": "cpu"}


def values(keys, *records):
    return [result.value for result in evaluated(keys, *records).results]


def verdict_on(keys, *records):
    one = evaluated(keys, *records)
    [result] = one.results
    return one.verdict(result, one.claim["published"][0])


def word(keys, *records):
    return verdict_on(keys, *records).word


def sweep(backend, seconds, sizes=(10, 100, 1000, 10_000), **fields):
    return [record(backend, seconds(n), n=n, **fields) for n in sizes]


@pytest.mark.parametrize(
    ("kind", "ours", "theirs", "expected"),
    [
        ("ratio", 2.4, "2", HOLDS),
        ("ratio", 2.6, "2", OTHER_MAGNITUDE),
        ("ratio", 1.1, "22", OTHER_MAGNITUDE),
        ("ratio", 0.5, "0.1", OTHER_MAGNITUDE),
        ("ratio", 0.95, "1.1", FAILS),
        ("ratio", 1.02, "1.1", FAILS),
        ("ratio", 1.2, "1", HOLDS),
        ("ratio", 1.3, "1", FAILS),
        ("ratio", 0.26, "< 0.2", OTHER_MAGNITUDE),
        ("ratio", 1.2, "< 1.1", FAILS),
        ("ratio", 1.2, "≥ 1.5", OTHER_MAGNITUDE),
        ("ratio", 0.7, "≥ 0.8", FAILS),
        ("value", 3, "< 3", FAILS),
        ("value", 3, "≤ 3", HOLDS),
        ("value", 0, "> 0", FAILS),
        ("value", 200, "125", FAILS),
        ("exponent", 1.85, "2", HOLDS),
        ("exponent", 1, "2", OTHER_MAGNITUDE),
        ("exponent", 0.1, "1", FAILS),
        ("exponent", 2, "0", FAILS),
        ("crossover", 70, "38", HOLDS),
        ("crossover", 80, "38", OTHER_MAGNITUDE),
        ("order", 1.04, "> 1", HOLDS),
        ("order", 0.98, "> 1", FAILS),
    ],
)
def test_the_verdict_follows_from_our_value_and_the_published_one(kind, ours, theirs, expected):
    bound, _, value = theirs.rpartition(" ")
    stated = {"value": float(value), "bound": bound}
    assert verdict(kind, ours, None, stated) == (expected, "")


def test_a_wide_interval_qualifies_a_verdict():
    stated = {"value": 2, "bound": ""}
    assert verdict("ratio", 2, (1.9, 2.1), stated) == (HOLDS, "")
    assert verdict("ratio", 2, (1.5, 2.7), stated) == (
        HOLDS,
        "the interval reaches another verdict",
    )
    assert verdict("ratio", 3, (0.9, 10), stated).word == UNTESTABLE


def test_a_ratio_is_taken_at_the_largest_size_that_both_operands_have():
    cells = [*sweep("cupy", lambda n: n), *sweep("cuda", lambda n: 5, sizes=(10, 100))]
    [result] = evaluated(RATIO, *cells).results
    assert (result.value, result.sizes) == (20, [100])
    assert 20 / 1.03 < result.interval[0] < 20 / 1.01 < 20 * 1.01 < result.interval[1] < 20 * 1.03
    assert values(f"{RATIO}, n: 1..99", *cells) == [2]
    assert values("backend: cupy, ratio: [{n: 1e4}, {n: 10}], published: 2", *cells) == [1000]


@pytest.mark.parametrize(
    "other",
    [
        {"precision": "f64"},
        {"params": {"seed": 2}},
        {"params": {"seed": 1, "generator": "xorwow"}},
        {"protocol": {"name": "batch", "version": 1, "budget_s": 1.0}},
        {"workload": "slab"},
        {"status": "wrong"},
        {"device": "Another GPU"},
        {"origin": "elsewhere"},
        {"n": 5},
    ],
    ids=str,
)
def test_only_cells_of_the_same_problem_and_machine_are_compared(other):
    one = evaluated(RATIO, record("cupy", 4), record("cuda", 2, **other))
    assert one.results == []
    assert "cuda" in one.why_none or "common sizes" in one.why_none


def test_a_wrong_repeat_spoils_its_cell_and_sound_ones_widen_the_interval():
    cells = [record("cupy", 4), record("cuda", 1), record("cuda", 4, repeat=2)]
    assert values(RATIO, *cells) == [pytest.approx(2)]
    assert word(RATIO, *cells) == UNTESTABLE
    assert values(RATIO, *cells, record("cuda", repeat=3, status="wrong")) == []


def test_the_best_of_several_needs_them_all():
    keys = "ratio: [cuda, {backend: [cupy, curand]}], published: 2"
    cells = [record("cuda", 12), record("cupy", 4), record("curand", 3)]
    assert values(keys, *cells) == [4]
    assert values(f"{keys}, of: rate", *cells) == [pytest.approx(1 / 4)]
    assert values(keys, *cells[:2]) == []


def test_each_device_has_a_result_and_the_bundles_share_theirs():
    def pair(seconds, **fields):
        return record("cupy", seconds, **fields), record("cuda", 1, **fields)

    stale = pair(5, origin="a", source_changed=True, measured_at="2026-02-01")
    current = pair(4, origin="b", source_changed=False, measured_at="2026-01-01")
    assert values(RATIO, *stale, *current, *pair(2), *pair(3, device="Other")) == [2, 3, 4]


def test_named_gpus_are_compared_across_bundles():
    keys = "backend: cupy, ratio: [{device: H100}, {device: H200}], published: 1.49"
    h100, h200 = record("cupy", 3, device="NVIDIA H100"), record("cupy", 2, device="NVIDIA H200")
    assert values(keys, h100, h200 | {"origin": "b"}) == [1.5]
    [result] = evaluated(keys, h100, h200 | {"source_hash": "1" * 16}).results
    assert result.warnings == ["These cells of cupy differ in their source."]
    assert "on H200" in evaluated(keys, h100).why_none


def test_an_order_is_as_strong_as_its_narrowest_step():
    keys = "order: [curand, cuda, cupy]"
    assert values(keys, record("curand", 1), record("cuda", 4), record("cupy", 6)) == [1.5]
    assert word(keys, record("curand", 1), record("cuda", 4), record("cupy", 3)) == FAILS


def test_an_exponent_is_the_slope_within_its_sizes():
    cells = sweep("cuda", lambda n: max(n, 100) ** 2)
    assert values("exponent: cuda, n: 100..1e4, published: 2", *cells) == [pytest.approx(2)]
    assert values("exponent: cuda, n: 1..100, published: 2", *cells) == [pytest.approx(0)]
    assert values("exponent: cuda, n: 100, published: 2", *cells) == []


def test_a_crossover_lies_between_the_sizes_around_it():
    cells = [*sweep("numpy", lambda n: n, **ON_CPU), *sweep("cuda", lambda n: 300)]
    [result] = evaluated(CROSSOVER, *cells).results
    assert (result.value, result.interval) == (pytest.approx(300), (100, 1000))
    assert word(CROSSOVER, *cells) == OTHER_MAGNITUDE


@pytest.mark.parametrize(
    ("cuda_s", "sizes", "expected"),
    [
        (1, (10, 1000), FAILS),
        (1, (1000, 10_000), UNTESTABLE),
        (1e9, (10, 1000), FAILS),
        (1e9, (10, 50), UNTESTABLE),
    ],
)
def test_a_crossover_fails_only_if_its_size_was_looked_at(cuda_s, sizes, expected):
    cells = [*sweep("numpy", lambda n: n, sizes), *sweep("cuda", lambda n: cuda_s, sizes)]
    assert values(CROSSOVER, *cells) == [None]
    assert word(CROSSOVER, *cells) == expected


def test_energy_comes_from_its_own_record_with_its_own_warnings():
    cells = [record("cupy", 9), record("cuda", 1), metered("cuda")]
    shared = metered("cupy", loops={"kernel": loop(5e-9), "total": loop(6e-9, other_processes=1)})
    for quantity, expected in (
        ("joules_per_unit", 5),
        ("total_joules_per_unit", 2),
        ("power_w", 2.5),
    ):
        [result] = evaluated(f"{RATIO}, of: {quantity}", *cells, shared).results
        assert result.value == pytest.approx(expected)
        assert "shared the GPU" in result.warnings[0]
    assert values(f"{RATIO}, of: power_w", *cells) == []


def test_accesses_are_what_the_bandwidth_allows():
    copy = record("memcpy", 1, **CEILING | {"workload": "copy"})
    keys = "value: cuda, of: accesses, published: < 3"
    assert values(keys, copy, record("cuda", 2.5)) == [pytest.approx(2.5)]
    assert values(keys, record("cuda", 2.5)) == []


def test_no_count_of_instructions_is_not_a_count_of_zero():
    keys = "value: numba_cuda, of: f64_instructions, published: '> 0'"
    assert word(keys, record("numba_cuda", usage={"f64_instructions": 15})) == HOLDS
    assert word(keys, record("numba_cuda", usage={"f64_instructions": 0})) == FAILS
    assert values(keys, record("numba_cuda", usage={})) == []


def test_operands_whose_sizes_overlap_are_read_at_one_size():
    cells = [record("numpy", 100, n=100), *sweep("cuda", lambda n: n / 100)]
    assert values("ratio: [{backend: numpy, n: 100}, cuda], published: 2", *cells) == [100]
    assert values("ratio: [{backend: [cuda, numpy]}, cuda], published: 2", *cells) == []


def test_an_operand_may_be_the_best_of_the_cpu_and_the_gpu():
    keys = "ratio: [{backend: [numpy, cupy]}, cuda], published: 2"
    assert values(keys, record("numpy", 3, **ON_CPU), record("cupy", 4), record("cuda", 1)) == [3]


def test_repeats_widen_a_totals_interval_too():
    cells = [record("cupy", 2**k, repeat=k + 1) for k in range(3)]
    cells += [record("cuda", 1, repeat=k + 1) for k in range(3)]
    assert word(f"{RATIO}, of: total_s", *cells) == UNTESTABLE


def test_each_named_model_gets_a_different_device_from_the_best_bundle():
    keys = "backend: cupy, ratio: [{device: H100 PCIe}, {device: H100}], published: 2"
    own = record("cupy", 20, device="NVIDIA H100 PCIe")
    assert values(keys, own) == []
    other, later = {"device": "NVIDIA H100 HBM3"}, {"measured_at": "2026-02-01"}
    current = record("cupy", 10, origin="a", **other)
    stale = record("cupy", 1, origin="b", source_changed=True, **other, **later)
    assert values(keys, own, current, stale, record("cupy", n=5, origin="c", **other, **later)) == [
        2
    ]


def test_a_near_miss_at_the_published_size_does_not_refute_a_crossover():
    cells = [*sweep("numpy", lambda n: n, (10, 100)), *sweep("cuda", lambda n: 100.1, (10, 100))]
    assert word(CROSSOVER, *cells) == UNTESTABLE
    assert word("crossover: [numpy, cuda], published: 50", *cells) == UNTESTABLE


@pytest.mark.parametrize(
    ("cuda_s", "sizes", "why"),
    [
        (1, (10, 1000), "ahead or tied at every size measured"),
        (1, (1000, 10_000), "but the sizes do not reach far enough"),
        (9.99, (10, 1000), "but the two are tied at the smallest"),
        (1000.1, (10, 1000), "the two are tied at the largest size measured"),
    ],
)
def test_an_unseen_crossover_says_why_it_has_its_verdict(cuda_s, sizes, why):
    cells = [*sweep("numpy", lambda n: n, sizes), *sweep("cuda", lambda n: cuda_s, sizes)]
    _, reason = verdict_on(CROSSOVER, *cells)
    assert reason.endswith(why)


def test_a_claim_sees_only_the_default_of_an_axis_that_it_does_not_name(monkeypatch):
    class WithLanes(namedtuple("WithLanes", ["ranks", "lanes"], defaults=[1, 1])):
        of = classmethod(Axes.of.__func__)
        non_default = Axes.non_default

    for module in (key, groups, operands):
        monkeypatch.setattr(module, "Axes", WithLanes)
    cells = [record("cupy", 4), record("cupy", 3, lanes=8), record("cuda", 1)]
    assert values(RATIO, *cells) == [4]
    assert values(RATIO, *cells[1:]) == []


@pytest.mark.parametrize(
    ("keys", "cupy_s", "device_kind", "expected"),
    [
        ("order: [cuda, cupy], published: x", 1.02, "gpu", (HOLDS, "")),
        ("order: [cuda, cupy], published: x", 1.005, "gpu", (FAILS, "the two are tied")),
        ("order: [cuda, cupy], published: x", 1.1, "cpu", (UNTESTABLE, "the two are tied")),
        ("ratio: [cupy, cuda], published: 5", 1.1, "cpu", (FAILS, "the two are tied")),
        ("ratio: [cupy, cuda], published: 1", 1.005, "gpu", (HOLDS, "")),
    ],
)
def test_a_tie_confirms_no_direction(keys, cupy_s, device_kind, expected):
    cells = (
        record(name, s, device_kind=device_kind) for name, s in (("cuda", 1), ("cupy", cupy_s))
    )
    one = evaluated(keys, *cells)
    assert one.verdict(one.results[0], one.claim["published"][0]) == expected


def test_a_backend_that_only_draws_level_has_not_crossed_over():
    cells = [record("numpy", 1, n=n) for n in (10, 1000)]
    cells += [record("cuda", 2, n=10), record("cuda", 0.999, n=1000)]
    one = evaluated("crossover: [numpy, cuda], published: 900", *cells)
    assert one.verdict(one.results[0], one.claim["published"][0]).word == UNTESTABLE
