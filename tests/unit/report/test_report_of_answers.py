"""The report sets a simulation's answers beside theory."""

import base64

import pytest
from kernelwatt.report.convergence_figure import error_against_n
from kernelwatt.report.relaxation_figure import relaxation
from support.records import beside, record, text

from kernelwatt.measure.timing import measure
from kernelwatt.records.codec import decode, encode
from kernelwatt.runtimes.host.runtime import HostRuntime
from kernelwatt.workloads.dsmc.problem import Dsmc
from kernelwatt.workloads.dsmc.serial import Serial
from kernelwatt.workloads.scattering.report import convergence


def svg_of(drawing):
    return base64.b64decode(drawing.drawn().url.partition(",")[2]).decode()


def cell(n, reflected, backend="numpy"):
    answer = {"reflected": reflected, "absorbed": 0.0}
    expected = {"expected_reflected": 0.2, "expected_absorbed": 1e-15}
    return record(backend, n=n, work=n, workload="scattering", answer=answer | expected)


def test_a_fraction_is_shown_with_its_distance_in_standard_errors():
    shown = text([cell(10**4, 0.194), cell(100, 0.25), cell(100, 0.2, "<b>")])
    assert "Deterministic 0.200000 0.000000" in shown
    assert "numpy Card 1e4 (-1.5 SE) 0.194000 0.000000" in shown
    assert "&lt;b&gt; Card 100 (+0.0 SE) 0.200000" in shown
    assert "deterministic answer" not in text([record(answer={"mean": 0.5})])


@pytest.mark.filterwarnings("error")
def test_the_figure_needs_two_sizes_and_leaves_out_what_never_happens():
    assert error_against_n(convergence([cell(100, 0.25)])) is None
    drawn = error_against_n(convergence([cell(100, 0.2), cell(10**4, 0.2)]))
    svg = svg_of(drawn)
    assert "Reflected" in svg
    assert "Absorbed" not in svg


@pytest.mark.slow
def test_a_measured_gas_is_drawn_beside_theory():
    problem = Dsmc(1000, "f32", gas="nitrogen", temperature=1e4, steps=100)
    outcome = measure(Serial, problem, HostRuntime(), {"name": "adaptive", "budget_s": 0.01}, 0)
    gas = decode(encode(record("serial", n=1000, workload="dsmc", curves=outcome["curves"])))
    assert [len(curve["measured"]) for curve in gas["curves"]] == [41] * 3
    assert gas["curves"][0]["measured"][-1] == outcome["answer"]["temperature"]
    assert "Relaxation against theory" in text([gas])
    assert "Vibrational temperature, K" in svg_of(relaxation([gas]))
    assert "Relaxation" not in text([record()])


def test_speed_ups_compare_cells_of_one_size():
    times = {"serial": 8.0, "numba_cpu": 2.0, "cuda": 0.5}
    cells = [record(backend, seconds) for backend, seconds in times.items()]
    shown = text([*cells, record("cuda", 0.001, n=10**10), record("serial", 9, n=10**11)])
    assert "Speed-up over the CPU at n = 1e9" in shown
    assert "cuda Card 500 ps 16.0× 4.00×" in shown
    assert "cuda Card 500 ps 16.0× –" in text(cells[::2])
    assert "Speed-up" not in text(cells[1:])


def test_the_ladder_gives_each_rung_s_gain_and_lane_efficiency():
    times = {"cuda_sorted": 5.0, "cuda": 8.0, "cuda_metropolis": 5.01, "cuda_coalesced": 4.0}
    cells = [record(backend, seconds) for backend, seconds in times.items()]
    kernels = [
        {"name": "k", "calls": 1, "total_s": seconds, "metrics": {"lane_efficiency": share}}
        for seconds, share in [(3, 1.0), (1, 0.2)]
    ]
    profile = {"kernels": kernels, "copies": [], "api": [], "native_report": ""}
    small = [record("cuda", n=10**6), beside("profile", {"name": "ncu"}, profile, "cuda", n=10**6)]
    shown = text([*cells, *small, record("cuda", n=10**10)])
    assert "The ladder on Card at n = 1e9" in shown
    assert "cuda – 1.00× 80.0% 20.0% 1e6 cuda_coalesced 2.00× a gain 2.00× – – –" in shown
    assert "cuda_sorted 0.80× a loss 1.60× – – – cuda_metropolis 1.00× the same method" in shown
    molecules = [cell | {"params": {"gas": "nitrogen"}} for cell in cells]
    assert text(molecules * 2).count("1.00× a tie") == 1
    assert "2.00× too few samples" in text([record("cuda", 2, spread=0), record("cuda_sorted")])
    assert "The ladder" not in text([record("cuda"), record("cuda_tuned")])
