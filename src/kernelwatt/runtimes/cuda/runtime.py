"""A CUDA GPU as a runtime. CuPy provides the events and arrays, whichever library is measured."""

import ctypes
import math
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import cupy as cp
import numpy as np

from kernelwatt.api.arrays import all_bits_set
from kernelwatt.runtimes.base import TimedRuntime, hold_s
from kernelwatt.runtimes.cuda.nvml import Monitor
from kernelwatt.runtimes.host import cpu
from kernelwatt.runtimes.library import Library
from kernelwatt.runtimes.platform import Target

# This kernel spins for a fixed time. One that waited for a flag from the host would deadlock with
# lazy loading and under profilers.
_hold = cp.RawKernel(
    """extern "C" __global__ void hold(long long cycles) {
        for (const long long start = clock64(); clock64() - start < cycles;) {}
    }""",
    "hold",
)


class CudaRuntime(TimedRuntime):
    """The current GPU, which must be the target's. All libraries share its default stream."""

    has_own_memory = True

    def __init__(self, target: Target, library: Path | None = None) -> None:
        self._properties = cp.cuda.runtime.getDeviceProperties(cp.cuda.Device().id)
        self.is_integrated = bool(self._properties["integrated"])
        self.sees_free_memory = not self.is_integrated  # there, the host's use changes it too
        self._cycles_per_s = cp.cuda.Device().attributes["ClockRate"] * 1e3
        self.resident_threads = (
            self._properties["multiProcessorCount"]
            * self._properties["maxThreadsPerMultiProcessor"]
        )
        self._cache_filler = self.malloc(2 * self._properties["l2CacheSize"], "uint8")
        self._driver = ctypes.CDLL("libcuda.so.1")
        self._has_persisting_l2 = self._properties.get("persistingL2CacheMaxSize", 0) > 0
        self._start, self._end = cp.cuda.Event(), cp.cuda.Event()
        self._library = Library(library, lambda array: array.data.ptr)
        self._monitor = Monitor(target["uuid"])

    def available_bytes(self) -> int:
        if self.is_integrated:  # CUDA counts the page cache as used, though Linux gives it up
            return min(cpu.available_bytes(), int(self._properties["totalGlobalMem"]))
        return int(cp.cuda.runtime.memGetInfo()[0])

    def view(self, array: Any) -> Any:
        return cp.asarray(array)

    def poison(self, array: Any) -> None:
        if isinstance(array, np.ndarray):  # an output that a library has already downloaded
            array[...] = all_bits_set(array.dtype)
            return
        array = self.view(array)
        array.data.memset_async(0xFF, array.nbytes)

    def time(self, work: Callable[[], None], enqueue_s: float) -> float:
        """Flush L2, then keep the GPU busy until the host has queued `work` and both events."""
        self.flush_cache()
        _hold((1,), (1,), (cp.int64(hold_s(enqueue_s) * self._cycles_per_s),))
        self._start.record()
        work()
        self._end.record()
        self.synchronize()
        return float(cp.cuda.get_elapsed_time(self._start, self._end)) / 1e3

    def describe(self) -> dict[str, Any]:
        return {
            "name": self._properties["name"].decode(),
            "compute_capability": f"{self._properties['major']}.{self._properties['minor']}",
            "multiprocessors": self._properties["multiProcessorCount"],
            "memory_bytes": self._properties["totalGlobalMem"],
            "cache_bytes": self._properties["l2CacheSize"],
            "driver": self._monitor.driver(),
            "cuda_runtime": cp.cuda.get_local_runtime_version(),
        }

    def conditions(self) -> dict[str, Any]:
        return self._monitor.conditions()

    def synchronize(self) -> None:
        cp.cuda.runtime.deviceSynchronize()

    def empty_pools(self) -> None:
        cp.get_default_memory_pool().free_all_blocks()
        if numba_cuda := sys.modules.get("numba.cuda"):  # Numba defers its frees
            numba_cuda.current_context().memory_manager.deallocations.clear()

    def flush_cache(self) -> None:
        """Overwrite L2. Data marked as persisting would survive that, so unmark them first."""
        if self._has_persisting_l2:
            self.synchronize()  # the reset takes effect at once, and queued work could mark more
            self._driver.cuCtxResetPersistingL2Cache()  # CuPy has no binding for it
        self.poison(self._cache_filler)

    @contextmanager
    def captured(self) -> Iterator[None]:
        cp.cuda.runtime.profilerStart()
        yield
        cp.cuda.runtime.profilerStop()

    @contextmanager
    def marked(self, name: str) -> Iterator[None]:
        cp.cuda.nvtx.RangePush(name)
        yield
        cp.cuda.nvtx.RangePop()

    def fetch(self, array: Any) -> Any:
        return self.view(array).get()

    def kernel(self, source: Path, name: str) -> Any:
        return cp.RawKernel(source.read_text(), name)

    def malloc(self, shape: int | tuple[int, ...], dtype: Any) -> Any:
        count = shape if isinstance(shape, int) else math.prod(shape)
        memory = cp.cuda.Memory(count * cp.dtype(dtype).itemsize)
        return cp.ndarray(shape, dtype, cp.cuda.MemoryPointer(memory, 0))

    def copy(self, target: Any, source: Any) -> None:
        if isinstance(source, cp.ndarray):
            target.data.copy_from_device_async(source.data, source.nbytes)
        else:
            target.set(source)

    def load_library(self, path: Path) -> None:
        self._library.load(path)

    def call(self, entry: str, *arguments: Any) -> None:
        self._library.call(entry, *arguments)


RUNTIME = CudaRuntime
