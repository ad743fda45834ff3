"""Mistakes that are planted in voxel's CUDA C are caught, on the CPU's emulator."""

import pytest
from support import scenes
from support.emulator import emulated, emulated_file, sources_of
from support.independence import look_independent

from kernelwatt.measure.timing import solve

pytestmark = pytest.mark.slow


@pytest.fixture
def planted(builds, tmp_path):
    def build(backend, file, right, wrong):
        main, files = sources_of("voxel", backend)
        file = f"workloads/{file}"
        assert right in files[file]
        files[file] = files[file].replace(right, wrong)
        device = emulated_file(main, files, "f32", tmp_path / "planted.so")
        return emulated("voxel", backend, "f32", builds)[0], device

    return build


def test_deposits_that_vanish_in_f32_sums(planted, builds):
    problem = scenes.own(200_000, "f32", scenes.uniform(1, 1, 1), [(0.005, 0, 0, 1)])
    tuned, device = planted("cuda_tuned", "voxel/cuda_tuned.cu", "< ~0u / FLUSH_PERIOD", "< 0")
    one_copy = type("OneCopy", (tuned,), {"copies": (1, 1)})
    assert "the map adds up to" in solve(one_copy, problem, device)["reason"]
    flushing = emulated("voxel", "cuda_tuned", "f32", builds)[1]
    assert solve(one_copy, problem, flushing)["status"] == "ok"


def test_a_fresnel_term_with_one_polarisation_twice(planted):
    cuda, device = planted("cuda", "voxel/_photon.cuh", "s * s + p * p", "s * s + s * s")
    assert solve(cuda, scenes.plate(20_000, "f32"), device)["reason"].startswith("absorbed:")


def test_streams_that_threads_share(planted):
    streams = "curand_init(seed, thread_index(), 0, &states[thread_index()]);"
    # This also undoes the offset that the kernel gives each thread's counter.
    in_pairs = (
        "curand_init(seed, thread_index() / 2, 0, &states[thread_index()]);"
        "states[thread_index()].d -= 0x9E3779B9u * unsigned(thread_index() % 2);"
    )
    cuda, device = planted("cuda", "generators/xorwow_states.cuh", streams, in_pairs)
    assert not look_independent(cuda, scenes.wide_slab(1500, "f32", 1, 0.6), device)
