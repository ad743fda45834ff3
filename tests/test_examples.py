"""The example's backends: as far as the CPU can take them, and on a card."""

import json
import os
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest
from support import needs
from support.emulator import emulated_file
from support.paths import importing_from

from kernelwatt.catalog.entries import class_in
from kernelwatt.cli.new import EXAMPLE
from kernelwatt.measure.protocol import solve
from kernelwatt.shipped import PACKAGE
from kernelwatt.study.study import workloads_with
from kernelwatt.workloads.backend import Backend

BOTH = pytest.mark.parametrize("precision", ["f32", "f64"])


@pytest.fixture
def cooling():
    return workloads_with([str(EXAMPLE)])["cooling"]


def python(*arguments, **variables):
    env = os.environ | importing_from() | variables
    command = [sys.executable, *arguments]
    done = subprocess.run(
        command, cwd=Path(__file__).parent, env=env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@BOTH
def test_one_step_too_few_is_wrong_however_many_there_are(cooling, precision):
    for steps in (2, 200):
        fewer = cooling.problem(99, precision, steps - 1).reference()
        assert cooling.problem(99, precision, steps).check(fewer).faults


@BOTH
def test_cuda_c_is_right_on_the_cpu(cooling, precision, builds):
    header = (PACKAGE / "runtimes/cuda/interface.cuh").read_text()
    files = {"cuda_.cu": (EXAMPLE / "cuda_.cu").read_text(), "kernelwatt.cuh": header}
    device = emulated_file("cuda_.cu", files, precision, builds / f"cooling-{precision}.so")
    backend = class_in(cooling.backends["cuda"].module, Backend)
    for n, steps in ((1, 1), (1025, 200)):
        assert solve(backend, cooling.problem(n, precision, steps), device)["status"] == "ok"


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


def test_the_frameworks_are_right_on_the_cpu(home):
    needs.modules("torch", "triton", "jax")
    home.command("new", "cups", "--with", "torch,triton", "--with", "JAX")
    home.edit("cups/_on_card.py", '"cuda"', '"host"')
    home.edit(
        "cups/triton_.py",
        "import torch",
        "import os\nos.environ['TRITON_INTERPRET'] = '1'\nimport torch",
    )
    for name in ("torch", "triton"):
        home.edit(f"cups/{name}_.py", '"cuda"', '"cpu"')
    (home.root / "cups/cuda_.cu").unlink()
    backends = "[torch, triton, jax]"
    home.study(
        plugins="cups", workload="cups", backends=backends, precisions="[f32, f64]", sizes=1025
    )
    cells = home.run()
    assert [cell["status"] for cell in cells] == ["ok"] * 6
    assert all(cell["backend"] in cell["provenance"]["versions"] for cell in cells)


def test_the_triton_kernel_compiles_for_a_card(tmp_path):
    needs.modules("torch", "triton")
    code = f"""if True:
        import importlib, triton
        from triton.backends.compiler import GPUTarget
        from kernelwatt.study.study import workloads_with
        backend = workloads_with([{str(EXAMPLE)!r}])["cooling"].backends["triton"]
        kernel = importlib.import_module(backend.module).cool
        types = "*fp32", "*fp32", "i32", "i32", *["constexpr"] * 3
        signature = dict(zip(kernel.arg_names, types))
        source = triton.compiler.ASTSource(kernel, signature, dict(KEEP=0.5, GAIN=1.0, BLOCK=8))
        print(triton.compile(source, GPUTarget("cuda", 90, 32)).asm["ptx"])
    """
    assert ".entry cool" in python("-c", code, TRITON_CACHE_DIR=str(tmp_path))


def test_a_time_ends_only_when_jax_is_done_and_tensors_are_poisoned():
    needs.modules("torch", "jax")
    code = """if True:
        import jax, torch
        from kernelwatt.runtimes.guest import as_guest
        from kernelwatt.runtimes.host import HostRuntime
        device, x, held = as_guest(HostRuntime)(), jax.numpy.ones((1500, 1500)), []
        cube = jax.jit(lambda x: x @ x @ x)
        cube(x).block_until_ready()
        device.time(lambda: held.append(cube(x)), 0)
        print(held[0].is_ready(), cube(x).is_ready())
        for dtype in (torch.bfloat16, torch.int32, torch.uint8, torch.bool):
            device.poison((whole := torch.zeros(2, dtype=dtype))[::2])
            print(*whole.tolist())
    """
    lines = python("-c", code, JAX_PLATFORMS="cpu").splitlines()
    assert lines == ["True False", "nan 0.0", "-1 0", "255 0", "True False"]


@pytest.mark.gpu
def test_every_backend_runs_on_a_card(home):
    needs.modules("torch", "triton", "jax")
    home.show_cards()
    home.command("new", "cups", "--with", "torch,triton,jax")
    keys = {"sizes": "[1, 1025]", "precisions": "[f32, f64]"}
    home.study("devices: gpu", "cups", workload="cups", **keys)
    cells = home.run()
    assert [cell["status"] for cell in cells] == ["ok"] * 24
    assert {cell["backend"] for cell in cells if "clock" in cell["timing"]} == {"jax"}
