"""Measure what it costs this machine to allocate, copy and touch memory. That is honest work."""

import mmap
import tracemalloc
from collections.abc import Callable
from contextlib import ExitStack
from time import perf_counter

import numpy as np
import psutil

from kernelwatt.runtimes.base import TimedRuntime

MAX_HOST_BYTES, MAX_GPU_BYTES = 40 * 2**20, 2**23
"""The cost of more memory is extrapolated. From 32 MiB, malloc takes new pages every time."""
REPEATED_BYTES, REPEATS = 2**24, 3
"""Smaller sizes are measured several times, and the shortest time counts."""


def copy_s(nbytes: int, device: TimedRuntime) -> float:
    """Return the time to allocate this many bytes on the device, and to fill them from the host."""
    size = min(nbytes, MAX_GPU_BYTES if device.has_own_memory else MAX_HOST_BYTES)
    source = np.ones(size, np.uint8)

    def copy() -> None:
        device.copy(device.malloc(size, np.uint8), source)
        device.synchronize()

    return _seconds(copy, size, nbytes)


def first_touch_s(nbytes: int) -> float:
    """Return the time that the page faults of this many newly mapped bytes take.

    NumPy asks for huge pages. They are usually the faster kind, but not in a virtual machine that
    hands its free huge pages back to the host. So the slower kind counts.
    """
    size = min(nbytes, MAX_HOST_BYTES)

    def touch_small_pages() -> None:
        pages = mmap.mmap(-1, size, mmap.MAP_PRIVATE)
        np.frombuffer(pages, np.uint8)[:: mmap.PAGESIZE] = 1

    def touch_huge_pages() -> None:
        np.empty(size, np.uint8)[:: mmap.PAGESIZE] = 1

    return max(_seconds(touch, size, nbytes) for touch in (touch_small_pages, touch_huge_pages))


def kept_bytes(work: Callable[[], object]) -> tuple[int, int]:
    """Call `work`. Return the growth of Python's and NumPy's memory, and of the resident size.

    Only the second sees the memory of C code, but it also grows when the heap fragments.
    """
    resident = psutil.Process().memory_info().rss
    with ExitStack() as undo:
        if not tracemalloc.is_tracing():  # the caller of `bench` may be tracing
            tracemalloc.start()
            undo.callback(tracemalloc.stop)
        before = tracemalloc.get_traced_memory()[0]
        work()
        traced = tracemalloc.get_traced_memory()[0] - before
    return traced, psutil.Process().memory_info().rss - resident


def _seconds(work: Callable[[], None], size: int, nbytes: int) -> float:
    """Time some work on `size` bytes, and scale that time to `nbytes`."""
    if size <= 0:
        return 0
    times = []
    for _ in range(REPEATS if size <= REPEATED_BYTES else 1):
        start = perf_counter()
        work()
        times.append(perf_counter() - start)
    return min(times) * nbytes / size
