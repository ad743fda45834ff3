"""Every backend of scan, sort and sort_by_key is exact."""

import numpy as np
import pytest
from support.backends import assert_ok, cases, opened
from support.keys import awkward, posed
from support.sanitizer import assert_clean

from kernelwatt.catalog.entries import workloads
from kernelwatt.measure.passes import Pass
from kernelwatt.measure.protocol import measure, solve
from kernelwatt.workloads.keys.distributions import DISTRIBUTIONS

ALL = cases("scan", "sort", "sort_by_key")
every_backend = pytest.mark.parametrize(("workload", "backend"), ALL)
tuned = pytest.mark.parametrize("workload", ["scan", "sort"])


@every_backend
def test_awkward_sizes_in_every_distribution(workload, backend, builds):
    kind, device = opened(workload, backend, "u32", builds)
    powers = (1, 5, 8, 12, 13, 16, *[20] * device.has_own_memory)
    for n in (2**k + step for k in powers for step in (-1, 0, 1)):
        for distribution in DISTRIBUTIONS:
            answer = assert_ok(kind, workloads()[workload].problem(n, "u32", distribution), device)
            assert answer.get("stable", True)


@every_backend
def test_awkward_keys_against_numpy(workload, backend, builds):
    kind, device = opened(workload, backend, "u32", builds)
    sizes = (4096, 70_001, 5_000_011) if backend == "cuda_tuned" else (70_001,)
    for n in sizes:
        for name, keys in awkward(n).items():
            once = Pass(kind, posed(workload, keys), device)
            assert once.run_checked().faults == [], (name, n)
            right = (np.cumsum(keys) - keys) % 2**32 if workload == "scan" else np.sort(keys)
            assert (device.fetch(once.backend.download().arrays[0]) == right).all(), (name, n)
            once.free()


@every_backend
def test_every_sample_has_its_work_to_do(workload, backend, builds):
    kind, device = opened(workload, backend, "u32", builds)
    once = Pass(kind, workloads()[workload].problem(30_001, "u32"), device)
    first = once.run_checked()
    for _ in range(2):
        once.prepare_sample()
        assert once.check().faults
        once.backend.run()
        assert once.check() == first
    once.free()


@pytest.mark.gpu
@pytest.mark.parametrize(("workload", "backend"), [case for case in ALL if case.marks])
def test_a_pass_stays_within_its_footprint(workload, backend, builds):
    kind, device = opened(workload, backend, "u32", builds)
    problem = workloads()[workload].problem(2**24 + 1, "u32")
    outcome = measure(kind, problem, device, {"name": "adaptive", "budget_s": 0.02}, 0)
    peak, footprint = outcome["usage"]["peak_device_bytes"], kind(problem, device).footprint()
    assert peak is None if kind.frees_while_running else problem.output_bytes <= peak <= footprint


def test_a_size_that_a_library_cannot_index_is_skipped(builds, monkeypatch):
    kind, device = opened("scan", "pyopencl@cpu", "u32", builds)
    monkeypatch.setattr(device, "available_bytes", lambda: 10**12)
    outcome = solve(kind, workloads()["scan"].problem(2**31, "u32"), device)
    assert outcome == {"status": "skipped", "reason": "it indexes at most 2,147,483,647 items"}


@pytest.mark.gpu
@tuned
def test_the_tuned_kernels_count_past_31_bits(workload, builds):
    kind, device = opened(workload, "cuda_tuned", "u32", builds)
    outcome = solve(kind, workloads()[workload].problem(2**31 + 5, "u32"), device)
    if outcome["status"] == "skipped":
        pytest.skip(outcome["reason"])
    assert outcome["status"] == "ok", outcome


@pytest.mark.gpu
@tuned
def test_the_tuned_kernels_finish_when_the_last_block_starts_first(workload, checkout):
    checkout.show_cards()
    reverse = "#define blockIdx make_uint3(gridDim.x - 1 - blockIdx.x, 0, 0)\n"
    checkout.append("runtimes/cuda/interface.cuh", reverse)
    command = "solve", workload, "--backend", "cuda_tuned", "-n", "5e7", "--json"
    assert '"status": "ok"' in checkout.run(*command, module="kernelwatt")


@pytest.mark.gpu
@tuned
@pytest.mark.parametrize("tool", ["memcheck", "racecheck"])
def test_the_tuned_kernels_are_clean_under_the_sanitizer(workload, tool, builds):
    opened(workload, "cuda_tuned", "u32", builds)
    assert_clean(tool, "support.keys", workload, builds)
