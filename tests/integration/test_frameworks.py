"""The examples of PyTorch, Triton and JAX, on the CPU."""

import pytest
from support import needs
from support.processes import python

from kernelwatt.cli.new import EXAMPLE

pytestmark = pytest.mark.slow


def test_the_frameworks_are_right_on_the_cpu(home):
    needs.modules("torch", "triton", "jax")
    home.skip_page()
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


def test_the_triton_kernel_compiles_for_a_gpu(tmp_path):
    needs.modules("torch", "triton")
    code = f"""if True:
        import importlib, triton
        from triton.backends.compiler import GPUTarget
        from kernelwatt.config.study import workloads_with
        backend = workloads_with([{str(EXAMPLE)!r}])["cooling"].backends["triton"]
        kernel = importlib.import_module(backend.module).cool
        types = "*fp32", "*fp32", "i32", "i32", *["constexpr"] * 3
        signature = dict(zip(kernel.arg_names, types))
        source = triton.compiler.ASTSource(kernel, signature, dict(KEEP=0.5, GAIN=1.0, BLOCK=8))
        print(triton.compile(source, GPUTarget("cuda", 90, 32)).asm["ptx"])
    """
    assert ".entry cool" in python("-c", code, TRITON_CACHE_DIR=str(tmp_path))


def test_bench_waits_for_a_jax_answer_but_not_for_the_users_other_arrays():
    needs.modules("jax")
    code = """if True:
        import jax, kernelwatt as kw
        from kernelwatt.bench.runtime import SharedProcess
        cube, answers, ready = jax.jit(lambda x: x @ x @ x), [], set()
        wait, live_arrays = SharedProcess.synchronize, jax.live_arrays

        def noting(device):
            wait(device)
            ready.update(answer.is_ready() for answer in answers)
            answers.clear()

        def listed():
            ready.add("all arrays")
            return live_arrays()

        class Wrapped:
            def __init__(self, array):
                self.array = array

            def __array__(self, *_, **__):
                return self.array.__array__()

        SharedProcess.synchronize, jax.live_arrays = noting, listed
        for wrap in (lambda y: {"y": (1, y)}, Wrapped):
            cubed = lambda x: answers.append(cube(x)) or wrap(answers[-1])
            inputs = lambda rng: rng.random((400, 400), "f4")
            cells = kw.bench(kw.Function(cubed, arrays="jax"), inputs, budget_s=0.01)
            print(cells.status[0], *sorted(map(str, ready)))
    """
    assert python("-c", code, JAX_PLATFORMS="cpu").splitlines() == ["ok True", "ok True all arrays"]


def test_a_time_ends_only_when_jax_is_done_and_tensors_are_poisoned():
    needs.modules("torch", "jax")
    code = """if True:
        import jax, torch
        from kernelwatt.runtimes.plugin_runtime import for_plugins
        from kernelwatt.runtimes.host.runtime import HostRuntime
        device, x, held = for_plugins(HostRuntime)(), jax.numpy.ones((1500, 1500)), []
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
