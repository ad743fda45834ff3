"""`kw.bench` on a GPU that the user is already using. Each test has a process of its own, because
importing PyTorch or JAX would change how this one measures the other tests' backends.
"""

import os
import subprocess
import sys
import time

import numpy as np
import pytest

import kernelwatt as kw

pytestmark = pytest.mark.gpu
N = 2**21


def inputs(n, dtype, rng):
    return (rng.random(n).astype(dtype),)


def smooth(x):
    return (x[:-2] + x[1:-1] + x[2:]) / 3


def in_place(x):
    x *= 2
    return smooth(x) / 2


def measured(functions, given=inputs, **keys):
    cells = kw.bench(functions, given, **{"sizes": N, "budget_s": 0.05} | keys)
    print(cells, cells[["backend", "clock", "peak_device_bytes", "warnings"]], sep="\n", flush=True)
    return cells.set_index("backend")


def beside_the_users_work():
    import cupy as cp
    import jax
    import torch

    mine = cp.random.random(N)
    copy = mine.get()
    cp.empty(2**24), torch.empty(2**24, device="cuda")  # they stay in the pools
    cupy_stream, torch_stream = cp.cuda.Stream(non_blocking=True), torch.cuda.Stream()
    cupy_stream.use()
    torch.cuda.set_stream(torch_stream)

    def state():
        return {
            "streams": (cp.cuda.get_current_stream().ptr, torch.cuda.current_stream().cuda_stream),
            "cupy": (cp.get_default_memory_pool().total_bytes(), cp.cuda.get_allocator()),
            "torch": torch.cuda.memory_reserved(),
            "x64": jax.config.jax_enable_x64,
        }

    def on_a_stream(x):
        with cupy_stream:
            return smooth(x)

    cache = {}

    def remembering(x):
        key = float(x[0])
        return cache[key] if key in cache else cache.setdefault(key, smooth(x))

    before = state()
    functions = {
        "numpy": smooth,
        "cupy": kw.Function(smooth, arrays="cupy"),
        "cupy in place": kw.Function(in_place, arrays="cupy"),
        "stream": kw.Function(on_a_stream, arrays="cupy"),
        "torch": kw.Function(smooth, arrays="torch"),
        "torch in place": kw.Function(in_place, arrays="torch"),
        "jax": kw.Function(jax.jit(smooth), arrays="jax"),
    }
    cells = measured(functions, lambda: mine)
    after = state()
    print(before, after, sep="\n")
    mistaken = {
        "remembering": kw.Function(remembering, arrays="cupy"),
        "unwritten": kw.Function(lambda x: cp.empty_like(x[2:]), arrays="cupy"),
        "unwritten torch": kw.Function(lambda x: torch.empty_like(x[2:]), arrays="torch"),
        "undeclared": lambda x: smooth(cp.asarray(x)),
    }
    caught = measured(mistaken, reference=kw.Function(smooth, arrays="cupy"))
    products = measured(
        {name: kw.Function(lambda a: a @ a, arrays=name) for name in ("torch", "cupy", "jax")},
        lambda n, dtype, rng: rng.random((n, n)).astype(dtype),
        sizes=512,
        precisions="f16",
    )
    halves = {name: kw.Function(lambda x: x + x, arrays=name) for name in ("torch", "cupy", "jax")}
    doubled = measured(halves, precisions="bf16", reference=lambda x: x + x)

    assert cells.ranked.all()
    assert list(cells.device_kind) == ["cpu"] + ["gpu"] * 6
    assert list(cells.index[cells.clock == "host"]) == ["stream", "jax"]
    for name in ("cupy", "torch"):
        assert 5e-6 < cells.kernel_s[name] < cells.kernel_s["numpy"]
        assert cells.peak_device_bytes[name] >= 2 * mine.nbytes
    assert list(caught.status) == ["wrong", "wrong", "wrong", "failed"]
    assert products.ranked.all()
    assert (products.peak_device_bytes.dropna() > 0).all()
    assert doubled.ranked.all()
    assert np.array_equal(mine.get(), copy)
    assert after == before


def with_energy():
    cells = measured({"cupy": kw.Function(smooth, arrays="cupy")}, sizes=2**24, energy=True)
    watts = cells.joules_per_unit["cupy"] * cells.rate["cupy"]
    print(f"{watts:.0f} W")
    assert 10 < watts < 1500


def run_alone(function):
    start_s = time.monotonic()
    environment = os.environ | {"XLA_PYTHON_CLIENT_PREALLOCATE": "false"}
    subprocess.run([sys.executable, __file__, function.__name__], env=environment, check=True)
    print(f"{function.__name__}: {time.monotonic() - start_s:.1f} s")


def test_each_library_is_measured_and_the_users_arrays_pools_and_streams_are_left_alone():
    from support import needs

    needs.modules("cupy", "torch", "jax")
    run_alone(beside_the_users_work)


def test_energy_gives_joules():
    run_alone(with_energy)


if __name__ == "__main__":
    globals()[sys.argv[1]]()
