"""The example's backends, on a GPU."""

import pytest
from support import needs

pytestmark = pytest.mark.gpu


def test_every_backend_runs_on_a_gpu(home):
    needs.modules("torch", "triton", "jax")
    home.show_gpus()
    home.command("new", "cups", "--with", "torch,triton,jax")
    keys = {"sizes": "[1, 1025]", "precisions": "[f32, f64]"}
    home.study("devices: gpu", "cups", workload="cups", **keys)
    cells = home.run()
    assert [cell["status"] for cell in cells] == ["ok"] * 24
    assert {cell["backend"] for cell in cells if "clock" in cell["timing"]} == {"jax"}
