"""The threads axis, in labels, in the analysis and on the page."""

import csv
import io

import pytest
from support.records import CEILING, doubted, record, repeated
from support.reports import page, svgs, text

from kernelwatt.analysis.cell_names import title
from kernelwatt.analysis.groups import label
from kernelwatt.analysis.measurements import Measurements
from kernelwatt.analysis.scaling import over_threads

CPU = {"device": "Xeon", "device_kind": "cpu"}


def with_threads(threads, kernel_s, backend="omp", make=record, **fields):
    usage = {"cpu_threads": threads, "peak_device_bytes": None, "peak_host_bytes": 1}
    return make(backend, kernel_s, threads=threads, usage=usage, **CPU | fields)


def scalings(records):
    measurements = Measurements(records)
    return over_threads(measurements.cells, measurements)


def test_a_label_has_the_threads_that_the_cell_was_given():
    assert label(with_threads(1, 1)) == "omp (1 thread)"
    assert label(with_threads(2, 1, "mpi", ranks=2)) == "mpi (2 ranks, 2 threads)"
    assert title(with_threads(4, 1), ()) == "rng omp (4 threads) f32 n=1e9"
    unset = record("numpy", 2, usage={"cpu_threads": 3}, **CPU)
    shown = text([with_threads(4, 1), unset])
    assert "1 omp (4 threads) Xeon 1 s" in shown
    assert "2 numpy Xeon 3 threads 2 s" in shown
    assert "Strong scaling" not in shown


def test_scaling_compares_only_cells_that_differ_in_their_threads():
    cells = [with_threads(4, 2.5), with_threads(1, 8), with_threads(2, 4)]
    others = [with_threads(8, 1, n=7), with_threads(8, 1, "b"), with_threads(8, 1, device="Arm")]
    [found] = scalings([*cells, *others, record("omp", 0.1, **CPU)])
    assert (found.label, found.baseline) == ("omp", "1 thread")
    steps = [(step.workers, step.speed_up, step.efficiency) for step in found.steps]
    assert steps == [(1, 1, 1), (2, 2, 1), (4, 3.2, 0.8)]
    assert found.steps[0].speed_up_interval is None
    low, high = found.steps[2].speed_up_interval
    assert (low, high) == pytest.approx((3.2 / 1.149, 3.2 * 1.149), rel=1e-2)  # 5% in each time
    assert found.steps[2].efficiency_interval == pytest.approx((low / 4, high / 4))


def test_repeats_give_a_measured_interval():
    one, two = (repeated([s, s * 1.001, s * 0.999], threads=k, **CPU) for k, s in ((1, 4), (2, 2)))
    [found] = scalings(one + two)
    low, high = found.steps[1].speed_up_interval
    assert 1.99 < low < 2 < high < 2.01


def test_without_a_ranked_single_thread_the_baseline_is_named_and_all_is_saved():
    cells = [
        with_threads(1, 1, "a<b", doubted),
        with_threads(2, 6, "a<b"),
        with_threads(8, 2, "a<b"),
    ]
    files = {}
    html = page("t", cells, files=files)
    assert "a<b" not in html
    assert "from 2 threads" in svgs(html)
    [name] = [name for name in files if name.endswith("-threads.csv") and "tables/" in name]
    last = list(csv.DictReader(io.StringIO(files[name].decode())))[-1]
    assert (last["Relative to"], last["Speed-up"], last["Efficiency"]) == ("2 threads", "3", "0.75")
    assert files[name.replace("tables/", "figures/").replace(".csv", ".pdf")].startswith(b"%PDF")
    assert any(b"(8 threads)" in files[name] for name in files if name.startswith("latex/"))


def test_the_speed_ups_over_the_cpu_name_their_baselines():
    times = [("serial", 1, 8), ("serial", 4, 7), ("numba_cpu", 1, 9), ("numba_cpu", 4, 2)]
    shown = text([with_threads(k, s, backend) for backend, k, s in times])
    assert "Over one core (serial) Over numba_cpu (4 threads)" in shown
    assert "numba_cpu (4 threads) Xeon 2 ns 4.00× 1.00×" in shown


def test_a_share_says_when_its_ceiling_had_more_cores():
    ceiling = record(**CEILING | CPU, provenance={"hardware": {"cores": 16}})
    shown = text([ceiling, with_threads(1, 10), with_threads(16, 2)])
    assert "measured on all 16 cores. With fewer threads, omp (1 thread) may be" in shown
