"""Winners by size, shares of the best, and sharp drops."""

import pytest
from support.records import record
from support.reports import text

from kernelwatt.analysis.groups import label
from kernelwatt.analysis.measurements import Measurements
from kernelwatt.analysis.sweeps import sweep as sweep_of


def swept(records):
    measurements = Measurements(records)
    return sweep_of(measurements.timed, measurements)


def spans(sweep):
    return [
        (*own.sizes, list(map(label, own.winners)), list(map(label, own.runners_up)))
        for own in sweep.ranges
    ]


def cells(backend, rates, workload="sort", **fields):
    return [
        record(backend, n / rate, n=n, work=n, workload=workload, **fields)
        for n, rate in rates.items()
    ]


def drops(rates, **fields):
    sweep = swept(cells("cub", rates, **fields))
    return [(drop.cell["n"], drop.neighbour["n"], round(drop.loss, 2)) for drop in sweep.drops]


def test_each_range_of_sizes_has_its_winner_and_each_backend_its_share():
    records = [
        *cells("thrust", {10: 4, 100: 40, 1000: 100, 10**4: 199.9}),
        *cells("cub", {10: 2, 100: 10, 1000: 100.1, 10**4: 200, 10**5: 200}),
        *cells("numpy", {10: 99, 100: 999}, device="CPU", device_kind="cpu"),
    ]
    sweep = swept(records[:-2])
    assert spans(sweep) == [
        (10, 100, ["thrust"], ["cub"]),
        (1000, 10**4, ["cub", "thrust"], []),
        (10**5, 10**5, ["cub"], []),
    ]
    assert sweep.shares[1].by_size == pytest.approx({10: 0.5, 100: 0.25, 1000: 1, 10**4: 1})
    shown = text(records)
    assert "10 to 100 thrust cub 2.00× to 4.00× 1,000 to 1e4 cub thrust tied" in shown
    assert "cub 59.5% 25.0% 100.0% 4" in shown


def test_a_size_that_the_leader_skipped_has_no_winner_and_no_shares():
    steady = cells("cub", {10: 8, 100: 8, 1000: 8})
    records = [*steady, *cells("tuned", {10: 10, 1000: 10}), *cells("slow", {10: 1, 100: 1})]
    sweep = swept(records)
    assert spans(sweep) == [(10, 1000, ["tuned"], ["cub"])]
    assert {own.backend: own.by_size for own in sweep.shares}["cub"] == pytest.approx(
        {10: 0.8, 1000: 0.8}
    )
    assert "leave out n = 100, which lack a time for tuned" in text(records)
    assert not swept([*steady, *cells("slow", {10: 1, 1000: 1})]).gaps


def test_a_narrow_lead_without_intervals_is_a_tie():
    records = [*cells("a", {1: 1.02, 2: 2, 3: 2, 4: 2}, spread=0), *cells("b", {1: 1, 2: 1, 3: 1})]
    assert "1 a b tied – – 2 to 3 a b 2.00× 4 a – no other was measured" in text(records)


def test_a_leader_that_stops_is_not_said_to_be_overtaken():
    records = [*cells("a", {10: 9}), *cells("b", {10: 5, 100: 5}), *cells("c", {10: 1, 100: 1})]
    assert "10 a b 1.80× 100 b a not measured here c 5.00×" in text(records)


def test_a_dip_is_found_from_either_side_and_marked_once():
    assert drops({1000: 100, 1024: 25, 4000: 100}) == [(1024, 1000, 0.75)]
    assert drops({100: 50, 1024: 25, 1025: 100}) == [(1024, 1025, 0.75)]
    assert drops({1023: 100, 1024: 25, 1025: 100}) == [(1024, 1025, 0.75)]
    assert drops({1000: 100, 2000: 50, 3000: 50}) == [(2000, 1000, 0.5)]


def test_filling_the_gpu_a_slow_decline_and_noise_are_not_sharp_drops():
    assert drops({1000: 10, 2000: 20, 4000: 40}) == []
    assert drops({1000: 100, 2000: 80, 10**4: 10}) == []
    assert drops({1000: 100, 1024: 60, 1100: 100}, spread=0.3) == []


def test_the_page_says_how_sure_a_drop_is():
    dip = {10**6: 100, 2**20: 25, 10**7: 100}
    said = "cub drops sharply at n = 2^20, a power of two: its throughput is 75% below that at 1e6."
    shown = text(cells("cub", dip))
    assert said in shown
    assert "rule out chance" not in shown
    assert f"{said} There are too few samples" in text(cells("cub", dip, spread=0))
    assert "too far apart" in text(cells("cub", {1: 1, 10: 1, 100: 1}))
    assert "No backend drops" in text(cells("cub", {1: 1, 2: 1, 4: 1}))
