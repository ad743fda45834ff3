"""What a backend and the protocol may ask of a device."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

BLOCK_THREADS = 256
LONGEST_HOLD_S = 5e-3


def hold_s(enqueue_s: float) -> float:
    """How long to keep a device busy, so that the host has queued a run before it starts."""
    return min(2 * enqueue_s + 100e-6, LONGEST_HOLD_S)


class Grid(NamedTuple):
    """A one-dimensional launch."""

    blocks: int
    threads: int

    @classmethod
    def covering(cls, threads: int) -> "Grid":
        return cls(-(-threads // BLOCK_THREADS), BLOCK_THREADS)

    @property
    def size(self) -> int:
        return self.blocks * self.threads


class Runtime(ABC):
    """A device, opened."""

    has_own_memory: bool
    """Whether its memory is apart from the host's, with pools to empty and a use to measure."""
    resident_threads: int
    """How many threads it runs at once."""
    sees_free_memory = True
    """Whether `available_bytes` falls by what is allocated."""
    cpu_threads = 1
    """Those that it runs any backend on."""
    by_host_clock = False
    """Whether a card's runs are timed by the host, since they leave the default stream."""
    compiles_for_each_size = False
    hides_memory = False
    """Whether a library's pool cannot be emptied, so that a pass shows no use of memory."""

    @abstractmethod
    def available_bytes(self) -> int: ...

    @abstractmethod
    def view(self, array: Any) -> Any:
        """Its own array or the host's, with NumPy's interface, on the device if that can be."""

    @abstractmethod
    def poison(self, array: Any) -> None:
        """Set every bit: NaN in a float, −1 in a signed integer."""

    @abstractmethod
    def time(self, work: Callable[[], None], enqueue_s: float) -> float:
        """The device's seconds for `work`, which takes the host about `enqueue_s` to queue."""

    @abstractmethod
    def describe(self) -> Any:
        """A record's `provenance.hardware`."""

    @abstractmethod
    def conditions(self) -> Any:
        """The device's state just now: an item of a record's `conditions`."""

    def synchronize(self) -> None:
        """Wait until all queued work is done."""

    def choose_clock(self, run: Callable[[], None], prepare: Callable[[], None]) -> None:
        """Set `by_host_clock`, if trying `run` shows that it must be."""

    def empty_pools(self) -> None:
        """Hand memory that libraries keep for reuse back to the device."""

    def flush_cache(self) -> None:
        """Push what earlier work left there out of the device's cache."""

    def captured(self) -> AbstractContextManager[Any]:
        """A profiler that is attached records what happens inside."""
        return nullcontext()

    def marked(self, name: str) -> AbstractContextManager[Any]:
        """A named range on a profiler's timeline."""
        return nullcontext()

    def teamwork(self, samples: int) -> Any:
        """A record's `mpi` for the last `samples` runs, or None if one process did the work."""

    def fetch(self, array: Any) -> Any:
        """What `view` gives, in the host's memory."""
        return self.view(array)

    def kernel(self, source: Path, name: str) -> Any:
        """A CUDA kernel for a check to call with views, or None if the device cannot run one."""

    def malloc(self, shape: int | tuple[int, ...], dtype: Any) -> Any:
        """An array straight from the device's allocator, as C code would get it."""
        raise NotImplementedError

    def copy(self, target: Any, source: Any) -> None:
        """Fill a whole array on the device from another, which may be the host's."""
        raise NotImplementedError

    def call(self, entry: str, *arguments: Any) -> None:
        """Call an entry point of the backend's compiled library."""
        raise NotImplementedError

    def stride_grid(self, n: int) -> Grid:
        """A grid for a grid-stride loop over n items: half the threads that the device holds.

        It grows beyond that where a thread would get over 2^16 items, which keeps a thread's f32
        sum accurate, up to 2^24 threads.
        """
        return Grid.covering(min(n, max(self.resident_threads // 2, min(n >> 16, 2**24))))


def is_writable(array: Any) -> bool:
    """Whether it is an array of NumPy, CuPy, Numba, PyTorch or PyOpenCL. JAX's are immutable."""
    if isinstance(array, np.ndarray):
        return array.flags.writeable
    marks = "__cuda_array_interface__", "copy_to_host", "with_queue"
    return any(hasattr(type(array), mark) for mark in marks) and not hasattr(
        array, "block_until_ready"
    )
