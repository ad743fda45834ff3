"""Import the libraries of a cell in a fork server, before the cell's own process exists."""

import ctypes
import os
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from time import perf_counter

from kernelwatt.records import codec

LIBRARIES = ("numba", "numba.cuda", "torch", "triton", "jax", "scipy.special")
"""What may be preloaded besides a runtime. These are slow to import, and safe to fork after it."""
_CUDA_ERROR_NOT_INITIALIZED = 3

import_s = 0.0
"""How long the server took to import the libraries. A record's `import` phase includes it."""


def preload(libraries: Sequence[str]) -> bool:
    """Import the modules, and return whether this process can still be forked safely."""
    global import_s
    start_s = perf_counter()
    for name in libraries:
        if name != "scipy.special":  # the checks need that, and not the backend
            import_module(name)
    import_s = perf_counter() - start_s
    _import_what_comes_later(libraries)
    return threading.active_count() == 1 and not _is_cuda_initialised()


def after_fork() -> None:
    """Renew what a library would have taken from this process, had it been imported here."""
    if random := sys.modules.get("numpy.random"):
        random.seed()
    if torch := sys.modules.get("torch"):
        torch.default_generator.seed()
    if numba := sys.modules.get("numba"):
        numba.config.reload_config()  # for NUMBA_CACHE_DIR


def _import_what_comes_later(libraries: Sequence[str]) -> None:
    """Do the imports that a check, or a library's first call, would otherwise do in each cell."""
    if "scipy.special" in libraries:
        import_module("scipy.special")
    if "numba" in libraries:  # its typing rules
        import_module("numba.core.registry").cpu_target.target_context.refresh()
    if "pydantic" in libraries:
        codec.validator()
    for name in ("cupyx", "cupy.testing"):  # these load when `inspect` first looks at all modules
        getattr(sys.modules.get(name), "__file__", None)


def _is_cuda_initialised() -> bool:
    """Return whether a library has called cuInit, after which no child could use a GPU."""
    with suppress(OSError):
        driver = ctypes.CDLL("libcuda.so.1", os.RTLD_NOLOAD)
        count = ctypes.byref(ctypes.c_int())
        return bool(driver.cuDeviceGetCount(count) != _CUDA_ERROR_NOT_INITIALIZED)
    return False
