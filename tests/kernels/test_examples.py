"""The example plugin's backends, as far as they can be tested without a GPU."""

import json
from importlib import import_module

import pytest
from support import needs
from support.emulator import emulated_file
from support.processes import python

from kernelwatt.catalog.validation import load_backend
from kernelwatt.cli.new import EXAMPLE
from kernelwatt.config.study import workloads_with
from kernelwatt.measure.timing import solve
from kernelwatt.shipped import PACKAGE

BOTH = pytest.mark.parametrize("precision", ["f32", "f64"])


@pytest.fixture
def cooling():
    return workloads_with([str(EXAMPLE)])["cooling"]


@BOTH
def test_one_step_too_few_is_wrong_however_many_there_are(cooling, precision):
    for steps in (2, 200):
        fewer = cooling.problem(99, precision, steps - 1).reference()
        assert cooling.problem(99, precision, steps).check(fewer).faults


@BOTH
def test_cuda_c_is_right_on_the_cpu(cooling, precision, builds):
    header = (PACKAGE / "runtimes/cuda/interface.cuh").read_text()
    macro = f"#define ITEMS {cooling.backends['cuda'].space.default['items']}\n"
    files = {"cuda_.cu": macro + (EXAMPLE / "cuda_.cu").read_text(), "kernelwatt.cuh": header}
    device = emulated_file("cuda_.cu", files, precision, builds / f"cooling-{precision}.so")
    backend = load_backend(cooling.backends["cuda"].module)
    for n, steps in ((1, 1), (1025, 200)):
        assert solve(backend, cooling.problem(n, precision, steps), device)["status"] == "ok"


@pytest.mark.cuda
def test_numba_is_right_in_its_simulator_and_keeps_f32_in_f32(cooling):
    needs.modules("numba.cuda")
    from numba import cuda, float32, int64

    arguments = "cooling", "numba_cuda", "515", str(EXAMPLE)
    assert json.loads(python("-m", "support.simulate", *arguments, NUMBA_ENABLE_CUDASIM="1")) == [
        [],
        [],
    ]
    kernel = import_module(cooling.backends["numba_cuda"].module).cool.py_func
    ptx, _ = cuda.compile_ptx(kernel, (*[float32[::1]] * 2, int64, float32, float32), cc=(9, 0))
    assert ".f32" in ptx
    assert ".f64" not in ptx
