"""Cells in f16 and bf16 go through the same checks and audit as the others."""

import json
import shutil

import gallery
import numpy as np
import pytest
from gallery.problems import Sines
from support import half_backends, needs
from support.processes import python

from kernelwatt import Backend
from kernelwatt.api.precisions import scalar_type
from kernelwatt.measure import sampling
from kernelwatt.runtimes.host.runtime import HostRuntime
from kernelwatt.runtimes.plugin_runtime import for_plugins
from kernelwatt.shipped import ROOT


@pytest.fixture
def device(monkeypatch, caplog):
    monkeypatch.setattr(sampling, "WARM_UP_S", 0.01)
    yield for_plugins(HostRuntime)()
    assert not caplog.get_records("call")  # a probe that raises is only logged


def test_numpy_backends_are_told_apart(device):
    found = half_backends.outcomes("numpy", device)
    assert (len(found), half_backends.surprises(found)) == (6, {})


def test_the_matrix_product_example_is_ranked_in_every_precision(device):
    found = half_backends.matmul_outcomes("numpy", device)
    assert list(found.values()) == ["ranked"] * 4


@pytest.mark.parametrize("half", ["f16", "bf16"])
def test_an_f32_cell_that_computes_in_half_is_unranked(device, half):
    class InHalf(Backend):
        solves, precision, outputs = Sines, "f32", ("y",)

        def run(self):
            self.y = np.sin(self.problem.x.astype(scalar_type(half)))

    assert "ignores the low bits" in gallery.measured(InHalf, device, 2**14)


@pytest.mark.parametrize("half", ["f16", "bf16"])
def test_an_answer_that_was_computed_in_upload_is_caught(device, half):
    class Early(Backend):
        solves, precision, outputs = half_backends.Parabola, half, ("y",)

        def upload(self):
            self.answer = self.problem.x * self.problem.x - self.problem.x

        def run(self):
            self.y = self.answer.copy()

    assert "in upload" in gallery.measured(Early, device, 2**16)


@pytest.mark.slow
def test_torch_and_jax_backends_are_told_apart():
    needs.modules("torch", "jax")
    arguments = "-m", "support.half_backends", "cpu", "torch", "jax"
    found = json.loads(python(*arguments, JAX_PLATFORMS="cpu"))
    assert (len(found), half_backends.surprises(found)) == (12, {})


@pytest.mark.slow
def test_the_matrix_product_study_runs_without_a_gpu(home):
    shutil.copytree(ROOT / "examples" / "matmul", home.root / "matmul")
    home.skip_page()
    home.command("run", "matmul/study.yaml", *home.options)
    found = [(cell["backend"], cell["status"]) for cell in home.cells("matmul")]
    skipped = [(backend, "skipped") for backend in ("cublas", "cupy", "torch")]
    assert sorted(found) == sorted(2 * [("numpy", "ok"), *skipped])
