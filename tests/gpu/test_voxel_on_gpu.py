"""Voxel at full size: the tuned map beside MCX's, large boxes and counts, and the sanitizer."""

from dataclasses import replace

import numpy as np
import pytest
from support import scenes
from support.backends import assert_ok, opened
from support.sanitizer import assert_clean

from kernelwatt.measure.passes import Pass
from kernelwatt.measure.timing import measure
from kernelwatt.workloads.voxel.problem import Voxel

pytestmark = pytest.mark.gpu


def map_of(backend, problem, builds):
    backend_class, device = opened("voxel", backend, "f32", builds)
    return np.asarray(Pass(backend_class, problem, device).run_through().deposits, float)


@pytest.mark.parametrize("scene", ["cube60", "cube60b", "skinvessel"])
def test_the_tuned_map_is_mcxs_within_the_noise_and_is_no_noisier(scene, builds):
    problems = [Voxel(10**8, "f32", seed, scene) for seed in (1, 2)]
    ours, theirs = ([map_of(b, p, builds) for p in problems] for b in ("cuda_tuned", "mcx"))
    level = sum(ours) + sum(theirs)
    absorption = np.array(problems[0].model.media)[problems[0].model.labels, 0]
    # MCX finds a deposit by subtracting two f32 weights, which is coarse in skinvessel's water.
    is_compared = (level > 0) & (absorption > 1e-3)

    def mean_square(difference):
        """A voxel's variance grows with its level and its medium's absorption."""
        return np.mean(difference[is_compared] ** 2 / (level * absorption)[is_compared])

    our_noise, their_noise = (mean_square(first - second) for first, second in (ours, theirs))
    assert our_noise / their_noise == pytest.approx(1, abs=0.1)
    between = mean_square(sum(ours) - sum(theirs))
    assert between / (our_noise + their_noise) == pytest.approx(1, abs=0.1)


def test_the_largest_box_stays_within_its_footprint(builds):
    labels = np.ones((512, 512, 512), np.uint8)
    labels[300:, :, 500:] = 2
    media = [(0.01, 0.5, 0.9, 1.4), (0.1, 1, 0, 1)]
    beam = {"position": "500.5 505.5 512", "direction": "0 0 -1"}
    problem = scenes.own(10**6, "f32", labels, media, reflect=True, gate_ns=1, **beam)
    backend_class, device = opened("voxel", "cuda_tuned", "f32", builds)
    outcome = measure(backend_class, problem, device, {"name": "adaptive", "budget_s": 0}, 0)
    assert outcome["status"] == "ok", outcome
    footprint = backend_class(problem, device).footprint()
    assert outcome["usage"]["peak_device_bytes"] == pytest.approx(footprint, rel=0.02)


@pytest.mark.parametrize("backend", ["cuda_tuned", "cuda", "numba_cuda"])
def test_sizes_beyond_32_bits(backend, builds):
    backend_class, device = opened("voxel", backend, "f32", builds)
    problem = scenes.own(1, "f32", scenes.uniform(64, 64, 1), [(0.5, 0.1, 0, 1)], source="emission")
    assert_ok(backend_class, replace(problem, n=2**32 + 2**30), device)


def test_the_tuned_kernel_is_clean_under_the_sanitizer(builds):
    opened("voxel", "cuda_tuned", "f32", builds)
    assert_clean("memcheck", "support.scenes", builds)
