"""The Numba CUDA kernels, tested without a GPU: run in the simulator, and compiled to PTX."""

import json
import os
import re
import subprocess
import sys
from importlib import import_module
from types import SimpleNamespace

import numpy as np
import pytest
from support import needs
from support.paths import TESTS, importing_from

from kernelwatt.catalog.discovery import workloads
from kernelwatt.workloads.dsmc.problem import Dsmc
from kernelwatt.workloads.scattering.problem import Medium
from kernelwatt.workloads.voxel._benchmarks import cube60
from kernelwatt.workloads.voxel._layout import Setup

pytestmark = pytest.mark.slow
NUMBA_BACKENDS = [
    (workload.name, backend.name)
    for workload in workloads().values()
    for backend in workload.backends.values()
    if "numba.cuda" in backend.sources.imports
]


@pytest.mark.parametrize(
    ("workload", "backend"),
    [*NUMBA_BACKENDS, ("rng", "numba_cuda:xorwow"), ("slab", "numba_cuda:xorwow")],
)
def test_numba_kernels_give_right_answers_in_the_simulator(workload, backend):
    needs.modules("numba.cuda")
    sizes = {"life": "9", "nbody": "259", "scan": "19201", "dsmc": "600", "voxel": "300"}
    reply = subprocess.run(
        [sys.executable, "-m", "support.simulate", workload, backend, sizes.get(workload, "4099")],
        cwd=TESTS,
        env=os.environ | {"NUMBA_ENABLE_CUDASIM": "1"} | importing_from(),
        capture_output=True,
        text=True,
    )
    assert reply.returncode == 0, reply.stderr
    assert json.loads(reply.stdout) == [[] for _ in workloads()[workload].problem.precisions]


@pytest.mark.parametrize(
    ("workload", "backend", "precision"),
    [(w, b, p) for w, b in NUMBA_BACKENDS for p in workloads()[w].problem.precisions],
)
def test_numba_kernels_compile_and_f32_uses_f64_only_in_numbas_generator(
    workload, backend, precision, monkeypatch
):
    needs.modules("numba.cuda")
    from numba import cuda
    from numba.cuda import dispatcher, random, types
    from numba.cuda.typing.typeof import typeof

    # Numba asks the GPU what to compile a device function for, whatever `cc` says.
    gpu = SimpleNamespace(compute_capability=(9, 0))
    monkeypatch.setattr(dispatcher, "get_current_device", lambda: gpu)
    real = types.float32 if precision == "f32" else types.float64
    int64, states = types.int64, random.xoroshiro128p_type[::1]
    medium = types.NamedUniTuple(real, len(Medium._fields), Medium)
    model, ints = typeof(Dsmc(9, precision).model), types.int32[::1]
    gas = (real[:, ::1], ints, ints, ints, types.float64[:, ::1], model, int64, int64)
    sums, labels = (types.float64[:, :, ::1], types.float64[::1]), types.uint8[:, :, ::1]
    setup = typeof(Setup.of(cube60(), np.dtype(real.name).type))
    signature = {
        ("rng", "numba_cuda"): (states, real[::1]),
        ("rng", "numba_cuda_tuned"): (real[::1], int64),
        ("slab", "numba_cuda"): (states, int64[::1], types.float64[::1], int64, real, real),
        ("slab", "numba_cuda_tuned"): (int64[::1], int64, int64, int64, real, real, int64),
        ("life", "numba_cuda"): (types.uint8[:, ::1], types.uint8[:, ::1], int64),
        ("nbody", "numba_cuda"): (real[:, ::1], real),
        ("scan", "numba_cuda"): (*[types.uint32[::1]] * 3, int64),
        ("scattering", "numba_cuda"): (states, int64[::1], int64, medium, types.boolean),
        ("dsmc", "numba_cuda"): gas,
        ("voxel", "numba_cuda"): (*sums, int64, setup, labels, real[:, ::1], ints, int64),
    }[workload, backend]
    module = import_module(f"kernelwatt.workloads.{workload}.{backend}")
    only = {
        "life": "generation",
        "scan": "scan_shares",
        "scattering": "follow",
        "dsmc": "collide",
        "voxel": "follow",
    }.get(workload)
    kernel = getattr(module, only) if only else module.KERNELS[precision]
    fastmath = kernel.targetoptions.get("fastmath", False)
    ptx, _ = cuda.compile_ptx(kernel.py_func, signature, cc=(9, 0), fastmath=fastmath)
    assert ".entry" in ptx
    if workload == "nbody":
        ptx += cuda.compile_ptx(module.begin.py_func, (real[:, ::1],) * 2, cc=(9, 0))[0]
        ptx += cuda.compile_ptx(module.kick_and_drift.py_func, (*signature, real), cc=(9, 0))[0]
    if workload == "scan":
        ptx += cuda.compile_ptx(module.add_shares.py_func, signature[1:], cc=(9, 0))[0]
    if workload == "dsmc":
        places = types.int32[:, ::1]
        for other, arguments in {
            module.clear: (ints, gas[4], int64),
            module.move_and_count: (gas[0], ints, places, model),
            module.claim: (ints, ints),
            module.index: (places, ints, ints),
        }.items():
            ptx += cuda.compile_ptx(other.py_func, arguments, cc=(9, 0))[0]
    if workload in ("dsmc", "voxel"):
        # Their tallies, and the candidates of dsmc's cells, are in f64, but no physics is.
        assert bool(re.search(r"(sqrt|div)\.rn\.f64", ptx)) == (precision == "f64")
        return
    assert bool(re.search(r"\.f64", ptx)) == (precision == "f64" or states in signature)


def test_kernels_from_numbas_cache_give_the_same_counts_with_no_compiling(tmp_path):
    needs.modules("numba.cuda")

    def process():
        reply = subprocess.run(
            [sys.executable, "-m", "support.compile_without_gpu"],
            cwd=TESTS,
            env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)} | importing_from(),
            capture_output=True,
            text=True,
        )
        assert reply.returncode == 0, reply.stderr
        return json.loads(reply.stdout)

    fresh, cached = process(), process()
    counts = fresh["counts"]
    assert fresh["compilations"] > 0
    assert cached == {"counts": counts, "compilations": 0}
    assert counts["rng own f32"] > counts["rng own f64"] > counts["rng xorwow f32"] == 0
    assert counts["slab own f64"] > counts["slab own f32"] > counts["slab xorwow f32"]
