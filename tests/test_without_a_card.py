"""What can be shown of the GPU code with no GPU."""

import json
import os
import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

import pytest
from support import needs

from kernelwatt.catalog import sources
from kernelwatt.catalog.entries import workloads
from kernelwatt.runtimes.cuda import nvcc
from kernelwatt.shipped import PACKAGE

NUMBA_BACKENDS = [
    (workload.name, backend.name)
    for workload in workloads().values()
    for backend in workload.backends.values()
    if "numba.cuda" in backend.sources.imports
]


@pytest.mark.parametrize("precision", ["f32", "f64"])
@pytest.mark.parametrize("main", sorted(str(p.relative_to(PACKAGE)) for p in PACKAGE.rglob("*.cu")))
def test_every_cu_file_builds_without_a_warning(main, precision):
    files = {
        name: (PACKAGE / name).read_bytes() for name in sources.follow([PACKAGE / main]).digests
    }
    flags = [*nvcc.flags(90, precision), "--Werror=all-warnings"]
    assert nvcc.build(needs.compiler().path, flags, main, files).startswith(b"\x7fELF")


@pytest.mark.parametrize(("workload", "backend"), NUMBA_BACKENDS)
def test_numba_kernels_give_right_answers_in_the_simulator(workload, backend):
    needs.modules("numba.cuda")
    paths = [str(PACKAGE.parent), *filter(None, [os.environ.get("PYTHONPATH")])]
    reply = subprocess.run(
        [sys.executable, "-m", "support.simulate", workload, backend, "4099"],
        cwd=Path(__file__).parent,
        env=os.environ | {"NUMBA_ENABLE_CUDASIM": "1", "PYTHONPATH": os.pathsep.join(paths)},
        capture_output=True,
        text=True,
    )
    assert reply.returncode == 0, reply.stderr
    assert [faults for _, faults in json.loads(reply.stdout)] == [[], []]


@pytest.mark.parametrize("precision", ["f32", "f64"])
@pytest.mark.parametrize(("workload", "backend"), NUMBA_BACKENDS)
def test_numba_kernels_compile_and_only_tuned_f32_is_free_of_f64(
    workload, backend, precision, monkeypatch
):
    needs.modules("numba.cuda")
    from numba import cuda
    from numba.cuda import dispatcher, random, types

    # Numba asks the card what to compile a device function for, whatever `cc` says.
    card = SimpleNamespace(compute_capability=(9, 0))
    monkeypatch.setattr(dispatcher, "get_current_device", lambda: card)
    real = types.float32 if precision == "f32" else types.float64
    whole, states = types.int64, random.xoroshiro128p_type[::1]
    signature = {
        ("rng", "numba_cuda"): (states, real[::1]),
        ("rng", "numba_cuda_tuned"): (real[::1], whole),
        ("slab", "numba_cuda"): (states, whole[::1], types.float64[::1], whole, real, real),
        ("slab", "numba_cuda_tuned"): (whole[::1], whole, whole, whole, real, real, whole),
    }[workload, backend]
    kernel = import_module(f"kernelwatt.workloads.{workload}.{backend}").KERNELS[precision]
    fastmath = kernel.targetoptions.get("fastmath", False)
    ptx, _ = cuda.compile_ptx(kernel.py_func, signature, cc=(9, 0), fastmath=fastmath)
    assert ".entry" in ptx
    assert bool(re.search(r"\.f64", ptx)) != (backend.endswith("tuned") and precision == "f32")
