"""Compile the plain Numba kernels for sm_90 through Numba's cache, without loading them.

It prints each kernel's count of f64 instructions, and how many times NVVM ran.
"""

import json
from types import SimpleNamespace

from numba.cuda import dispatcher, random, types
from numba.cuda.cudadrv import devices, nvvm
from numba.cuda.np.numpy_support import from_dtype

from kernelwatt.catalog.discovery import workloads
from kernelwatt.catalog.validation import load_backend
from kernelwatt.runtimes.cuda.ptx import f64_instructions
from kernelwatt.workloads.generators import xorwow, xorwow_states

gpu = SimpleNamespace(compute_capability=(9, 0))
dispatcher.get_current_device = lambda: gpu
devices.get_context = lambda: SimpleNamespace(device=gpu)
dispatcher._Kernel.bind = lambda kernel: kernel._codelibrary.get_cubin()
compile_ir, compilations = nvvm.compile_ir, []


def counting(*arguments, **options):
    compilations.append(options)
    return compile_ir(*arguments, **options)


nvvm.compile_ir = counting
int64 = types.int64
STATES = {None: random.xoroshiro128p_type[::1], "xorwow": from_dtype(xorwow.STATE)[::1]}
xorwow_states.hash_states.compile((STATES["xorwow"], int64))
counts = {}
for name in ("rng", "slab"):
    workload = workloads()[name]
    backend_class = load_backend(workload.backends["numba_cuda"].module)
    for generator, states in STATES.items():
        for precision, real in (("f32", types.float32), ("f64", types.float64)):
            backend = backend_class(workload.problem(1, precision, generator=generator), None)
            layer = int64[::1], types.float64[::1], int64, real, real
            backend.main_kernel.compile((states, real[::1]) if name == "rng" else (states, *layer))
            counts[f"{name} {generator or 'own'} {precision}"] = f64_instructions(backend)
print(json.dumps({"counts": counts, "compilations": len(compilations)}))
