"""MPI cells and unsynchronised times, in the analysis and on the page."""

import pytest
from support.records import CEILING, loop, metered, record
from support.reports import page, svgs, text

from kernelwatt.analysis import energy
from kernelwatt.analysis.ceilings import Ceilings
from kernelwatt.analysis.measurements import Measurements
from kernelwatt.analysis.mpi_vs_gpu import mpi_comparisons
from kernelwatt.analysis.scaling import over_ranks

HARDWARE = {"hardware": {"compute_capability": "8.0", "multiprocessors": 100}}


def with_ranks(ranks, kernel_s, n=64, backend="mpi", **fields):
    mpi = {"communication_s": kernel_s / 10, "hosts": 1, "cores": 8, "cards": 0}
    mpi |= {"oversubscribed": ranks > 8, "library": "<MPI>", **fields}
    kind = "gpu" if mpi["cards"] else "cpu"
    return record(backend, kernel_s, n=n, ranks=ranks, device=kind, device_kind=kind, mpi=mpi)


def on_a_gpu(kernel_s, n, **fields):
    cell = record("cuda", kernel_s, n=n, **({"provenance": HARDWARE} | fields))
    cell["timing"]["phases_s"] |= {"upload": kernel_s / 4, "download": kernel_s * 3 / 4}
    return cell


def test_scaling_is_against_the_fewest_ranks_of_the_same_size():
    cells = [with_ranks(8, 2.5), with_ranks(2, 8), with_ranks(1, 1, n=3)]
    alone, steps = (one.steps for one in over_ranks(cells, Measurements(cells)))
    assert [(s.record["ranks"], s.speed_up, s.efficiency) for s in steps] == [
        (2, 1, 1),
        (8, 3.2, 0.8),
    ]
    assert len(alone) == 1


def test_scaling_over_ranks_keeps_thread_counts_apart():
    times = {(1, 1): 8, (2, 1): 4, (1, 2): 5, (2, 2): 4}
    cells = [with_ranks(ranks, s) | {"threads": threads} for (ranks, threads), s in times.items()]
    found = over_ranks(cells, Measurements(cells))
    assert {one.label: one.steps[1].speed_up for one in found} == {
        "mpi (1 thread)": 2,
        "mpi (2 threads)": 1.25,
    }
    assert "mpi (2 ranks, 2 threads)" in text(cells)


def test_a_programs_ranks_scale_without_a_time_of_communication():
    program = {
        "provenance": {"program": {}},
        "usage": {"cpu_threads": 1, "peak_host_bytes": 5_000_000},
    }
    cells = [
        with_ranks(ranks, 8 / ranks, communication_s=None) | program | {"repeat": repeat}
        for ranks in (1, 2)
        for repeat in (1, 2)
    ]
    for cell in cells:
        cell["timing"] |= {"phases_s": {}, "clock": "program"}
    html = page("t", cells)
    assert "Parallel efficiency" in svgs(html)
    assert "Time communicating" not in svgs(html)
    shown = text(cells)
    assert "mpi cpu 64 2 4 s 1 rank 2.00×" in shown
    assert "Peak host memory mpi (2 ranks) cpu 4 s 8 s 5 MB" in shown
    assert "Phases at" not in html


def test_a_gpu_is_compared_with_n_ranks_and_with_the_fastest_rank_count():
    cells = [
        with_ranks(4, 8, n=4),
        with_ranks(2, 6, n=4),
        with_ranks(16, 40, n=16),
        on_a_gpu(1, n=4),
    ]
    cells.append(with_ranks(2, 0.1, n=4, backend="mpi_cuda", cards=2))
    diagonal, fastest = mpi_comparisons(cells)
    assert [[c["ranks"] for c in comparison.mpi] for comparison in (diagonal, fastest)] == [
        [4, 16],
        [2],
    ]
    assert list(diagonal.gpus) == [("cuda", "Card")]
    pair, none = (diagonal.pair(cell, ("cuda", "Card")) for cell in diagonal.mpi)
    assert (pair.speed_up, pair.per_core, pair.speed_up_per_n, none) == (4, 4 / 6400, 1, None)
    assert mpi_comparisons(cells[:3]) == []

    html = page("t", cells)
    assert html.count("One GPU against mpi on cpu") == 2
    assert "&lt;MPI&gt;" in html
    for words in ("mpi (n ranks)", "Speed-up of the GPU", "GPU's cores", "Parallel efficiency"):
        assert words in svgs(html)


def test_a_gpu_of_unknown_cores_has_no_efficiency_per_core():
    html = page("t", [with_ranks(4, 8, n=4), on_a_gpu(1, n=4, provenance={})])
    assert "Speed-up of the GPU" in svgs(html)
    assert "GPU's cores" not in svgs(html)


@pytest.mark.parametrize(("processes", "is_shared"), [(2, False), (3, True)])
def test_a_cells_own_ranks_do_not_count_as_other_processes_on_its_gpu(processes, is_shared):
    cell = with_ranks(3, 1, backend="mpi_cuda", cards=1) | {
        "conditions": [{"other_processes": processes}]
    }
    html = page("t", [cell])
    assert "mpi_cuda (3 ranks) on gpu had more ranks than GPUs (3 on 1)" in html
    assert ("shared the GPU" in html) == is_shared
    joules = metered("mpi_cuda", loops={"total": loop(other_processes=processes)}, ranks=3)
    assert bool(list(energy.warnings(joules))) == is_shared


def test_several_gpus_are_not_held_to_one_gpus_limit():
    ceilings = Ceilings([record(**CEILING, device="gpu")])
    one, two = (ceilings.share_of(with_ranks(2, 0.5, backend="mpi_cuda", cards=k)) for k in (1, 2))
    assert (one.share, two.share, two.warnings) == (2, None, [])


def test_unsynchronised_times_stand_beside_the_true_ones():
    cells = [on_a_gpu(5.2, n) for n in (100, 2000)]
    for cell in cells:
        cell["timing"]["unsynchronised_s"] = {"run": 0.009, "free": 5.191}
    html = page("t", cells)
    assert "cuda 2,000 5.2 s 1.3 s 5.2 s 9 ms 5.19 s" in text(cells)
    assert "cuda on Card, unsynchronised" in svgs(html)
    assert "Unsynchronised" not in page("t", [on_a_gpu(1, 100)])
