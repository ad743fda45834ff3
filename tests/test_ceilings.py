"""The hardware's limits, and each cell's share of them."""

import numpy as np
import pytest
from support.records import CEILING, record

from kernelwatt.analysis.ceilings import Ceilings
from kernelwatt.analysis.table import cells_csv
from kernelwatt.ceilings.fma import host_chains
from kernelwatt.ceilings.fma.problem import STEPS, Fma
from kernelwatt.ceilings.write import host_stream
from kernelwatt.ceilings.write.problem import WORD
from kernelwatt.report.page import page
from kernelwatt.report.roofline import EDGE, point

G = 10**9
FMA = CEILING | {"workload": "fma", "unit": "flop"}
LIMITS = [  # 4 and 2 GB/s; 40 and 20 GFLOP/s
    record("slower", 1.6, **CEILING),
    record("store", 1, **CEILING),
    record("store", 0.1, **CEILING, origin="elsewhere"),
    record("memcpy", 2, **CEILING | {"workload": "copy"}),
    record("chains", 0.1, **FMA),
    record("chains", 0.2, **FMA, precision="f64"),
]


def cell(read=0, written=0, flops=0, data=G, bound_by="", **fields):
    """It takes one second."""
    amounts = {"read_bytes": read * G, "written_bytes": written * G, "flops": flops * G}
    return record(needs=amounts | {"data_bytes": data, "bound_by": bound_by}, **fields)


@pytest.mark.parametrize(
    ("measured", "limit", "share"),
    [
        (cell(written=3, flops=1), "write bandwidth", 0.75),
        (cell(read=0.5, written=0.5), "copy bandwidth", 0.5),
        (cell(written=1, flops=16), "f32 rate", 0.4),
        (cell(written=1, flops=16, precision="f64"), "f64 rate", 0.8),
        (record(kernel_s=2), "write bandwidth", 0.5),  # as the first release wrote it
    ],
)
def test_the_share_is_of_the_limit_that_binds(measured, limit, share):
    standing = Ceilings(LIMITS).standing(measured)
    assert (standing.limit, standing.share) == (limit, pytest.approx(share))
    assert (standing.in_cache, standing.warnings) == (False, [])


@pytest.mark.parametrize(
    ("measured", "why"),
    [
        (cell(flops=4, bound_by="integers"), "bound by integers"),
        (cell(written=1, device="Other"), "the write bandwidth was not measured"),
        (cell(written=1, flops=1, origin="elsewhere"), "the f32 rate was not measured"),
        (cell(), "no traffic"),
    ],
)
def test_the_share_is_missing_where_no_measured_limit_binds(measured, why):
    standing = Ceilings(LIMITS).standing(measured)
    assert (standing.limit, standing.share) == (None, None)
    assert why in standing.why_none


@pytest.mark.parametrize(
    ("measured", "said"),
    [
        (cell(written=4.004), "within the error"),
        (cell(written=5, data=10**8), "the cache, which holds 50%"),
        (cell(written=5), "skips work"),
        (cell(written=5, provenance={}), "skips work"),
        (cell(flops=50, data=1000), "skips work"),
        (cell(flops=50, bound_by="integers"), "skips work"),
    ],
)
def test_no_cell_passes_a_limit_without_a_warning(measured, said):
    records = [*LIMITS, measured, cell(written=1, n=10**10), cell(written=1, n=10**10, backend="b")]
    assert said in cells_csv(records)
    assert said in page("t", records)  # though it is in no ranking


def test_data_that_fit_in_the_cache_are_marked_and_may_pass_the_bandwidth():
    cached = cell(written=8, flops=1, data=50_000_000)
    standing = Ceilings(LIMITS).standing(cached)
    assert (standing.in_cache, standing.share, standing.warnings) == (True, 2, [])
    html = page("t", [*LIMITS, cached])
    assert ">in cache<" in html
    assert 'alt="Roofline' in html
    computing = cell(written=0.01, flops=9, data=50_000_000)
    assert Ceilings(LIMITS).standing(computing).limit == "f32 rate"
    assert ">in cache<" not in page("t", [*LIMITS, computing])


def test_a_cells_place_on_the_roofline():
    assert point(cell(read=1, written=1, flops=8, kernel_s=2)) == (4, 4 * G)
    assert point(cell(flops=8)) == (EDGE, 8 * G)
    assert point(cell(written=1)) is None


@pytest.mark.parametrize("precision", ["f32", "f64"])
def test_the_rates_kernel_makes_every_step_and_its_check_can_fail(precision):
    problem = Fma(768, precision)
    counts, one = np.full(769, np.nan, problem.dtype), problem.dtype(1)
    host_chains.count(counts[:-1], one, one)
    assert (problem.check(counts[:-1]).faults, np.isnan(counts[-1])) == ([], True)
    assert problem.check(counts).faults
    host_chains.count(counts[:-1], one, 2 * one)
    assert set(counts[:-1]) == {2 * STEPS}
    assert problem.check(counts[:-1]).faults


@pytest.mark.parametrize("count", [0, 3, 16, 99])
def test_streaming_stores_write_every_word_and_no_other_however_they_are_aligned(count):
    for start in range(1, 18):
        words = np.zeros(128, np.uint32)
        host_stream.stream(words[start : start + count])
        assert list(np.flatnonzero(words == WORD)) == list(range(start, start + count))


def test_a_study_measures_the_cpus_limits_once_and_warns_of_a_cell_beyond_them(checkout):
    claim = "pass\n    def demand(self): return super().demand()._replace(flops=1e15)"
    checkout.plant("boasts", claim)
    checkout.study("numpy, boasts")
    assert "rng boasts f32 n=1000 on" in checkout.run().partition("\nwarning:")[2]
    limits = {(r["workload"], r["precision"], r["status"]) for r in checkout.bundle("ceiling")}
    assert limits == {
        *[("write", "u32", "ok"), ("copy", "u32", "ok"), ("fma", "f32", "ok"), ("fma", "f64", "ok")]
    }
    honest, boasting = checkout.rows()
    assert (honest["limit"], honest["warnings"]) == ("write bandwidth", "")
    assert "passes the measured f32 rate" in boasting["warnings"]
    checkout.study(sizes="2000")
    assert "rule ceilings:" not in checkout.run("-n")
    assert checkout.run("-n", "-R", "ceilings").count("rule ceilings:") == 1
