"""The CUDA runtime and the pipeline, on real hardware."""

import time

import pytest
from support.backends import cases, opened

from kernelwatt.measure.passes import Pass
from kernelwatt.measure.timing import measure
from kernelwatt.runtimes.plugin_runtime import FRAMEWORKS
from kernelwatt.workloads.life.problem import Life
from kernelwatt.workloads.nbody.problem import NBody
from kernelwatt.workloads.rng.problem import Rng
from kernelwatt.workloads.slab.problem import Slab

pytestmark = pytest.mark.gpu
QUICK = {"name": "adaptive", "budget_s": 0.05}


def test_the_timer_waits_for_the_gpu(builds):
    backend_class, device = opened("slab", "cuda", "f32", builds)
    timing = measure(backend_class, Slab(4 * 10**9, "f32"), device, QUICK, 0)["timing"]
    assert timing["kernel_s"] > 10 * timing["enqueue_s"]
    assert timing["phases_s"]["run"] > 10 * timing["enqueue_s"]


def test_a_delay_in_launching_stays_out_of_the_sample(builds):
    _, device = opened("slab", "cuda", "f32", builds)
    held = min(device.time(lambda: time.sleep(2e-3), 2e-3) for _ in range(20))
    not_held = min(device.time(lambda: time.sleep(2e-3), 0) for _ in range(20))
    assert held < not_held / 10


@pytest.mark.parametrize(
    ("workload", "backend"),
    # test_frameworks_on_gpu.py measures the others. Importing them here would affect later tests.
    [case for case in cases("rng") if case.marks and case.values[1] not in FRAMEWORKS],
)
def test_each_pass_allocates_and_frees_for_real(workload, backend, builds):
    backend_class, device = opened(workload, backend, "f32", builds)
    outcome = measure(backend_class, Rng(10**8, "f32"), device, QUICK, 0)
    assert 4e8 <= outcome["usage"]["peak_device_bytes"] < 4.5e8

    one_pass = Pass(backend_class, Rng(10**8, "f32"), device)
    one_pass.run_through()
    held = device.available_bytes()
    one_pass.free()
    assert device.available_bytes() - held >= 4e8


@pytest.mark.parametrize("precision", ["f32", "f64"])
def test_cupys_slab_stays_within_its_footprint(precision, builds):
    backend_class, device = opened("slab", "cupy", precision, builds)
    slab = Slab(2 * 10**9, precision)
    peak = measure(backend_class, slab, device, QUICK, 0)["usage"]["peak_device_bytes"]
    assert peak <= backend_class(slab, device).footprint() < 5e9


@pytest.mark.parametrize(
    ("workload", "problem"), [("life", Life(8192, "bit", 3)), ("nbody", NBody(10_000, "f64", 1))]
)
def test_cupys_temporaries_stay_within_their_footprint(workload, problem, builds):
    backend_class, device = opened(workload, "cupy", problem.precision, builds)
    peak = measure(backend_class, problem, device, QUICK, 0)["usage"]["peak_device_bytes"]
    assert peak <= backend_class(problem, device).footprint() < 2 * peak


def test_an_unsynchronised_timer_charges_the_kernels_to_free(builds):
    backend_class, device = opened("life", "cuda_block_per_cell", "bit", builds)
    timing = measure(backend_class, Life(2000, "bit", 50), device, QUICK, 0)["timing"]
    assert timing["unsynchronised_s"]["free"] > 10 * timing["unsynchronised_s"]["run"]
    assert timing["kernel_s"] > 10 * timing["phases_s"]["free"]


def test_a_study_builds_measures_and_catches_a_wrong_store_index(checkout):
    checkout.show_gpus()
    plain = checkout.package / "workloads/rng/cuda.cu"
    plain.write_text(plain.read_text().replace("values[i] =", "values[thread_index()] ="))
    checkout.study("cuda, cuda_tuned", "2e8")
    checkout.run(expect=1)
    assert checkout.statuses() == {"cuda": "wrong", "cuda_tuned": "ok"}
    assert {ceiling["status"] for ceiling in checkout.bundle("ceiling")} == {"ok"}
    assert checkout.rows()[-1]["limit"] == "write bandwidth"
    tuned = checkout.bundle("cell")[-1]
    assert tuned["usage"]["threads_per_block"] == tuned["tunables"]["block"]
    assert {"driver", "nvcc"} <= set(tuned["provenance"]["versions"])
    assert tuned["conditions"][1]["sm_clock_mhz"] > 0
