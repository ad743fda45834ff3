"""The device as a backend sees it: `self.device` is a `Runtime`."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

BLOCK_THREADS = 256


class Grid(NamedTuple):
    """The geometry of a one-dimensional kernel launch."""

    blocks: int
    threads: int

    @classmethod
    def covering(cls, threads: int) -> "Grid":
        """Return the smallest grid that has at least this many threads."""
        return cls(-(-threads // BLOCK_THREADS), BLOCK_THREADS)

    @property
    def size(self) -> int:
        """The number of threads in the whole grid."""
        return self.blocks * self.threads


class Runtime(ABC):
    """An open device, on which a backend allocates, copies and launches."""

    has_own_memory: bool
    """True for a GPU, whose memory is separate from the host's."""
    resident_threads: int
    """How many threads the device runs at once."""

    @abstractmethod
    def view(self, array: Any) -> Any:
        """Return the array with NumPy's interface, leaving it on the device where possible."""

    @abstractmethod
    def poison(self, array: Any) -> None:
        """Set every bit of the array, which gives NaN in a float and −1 in a signed integer."""

    def fetch(self, array: Any) -> Any:
        """Return the contents of a device array as a NumPy array on the host."""
        return self.view(array)

    def malloc(self, shape: int | tuple[int, ...], dtype: Any) -> Any:
        """Allocate an uninitialised array on the device, bypassing memory pools as C code would.

        Args:
            shape: The number of elements, or a tuple of dimensions.
            dtype: A NumPy type, such as `self.problem.dtype`.

        Returns:
            An array of NumPy, CuPy or PyOpenCL, depending on the backend's `runtime`.
        """
        raise NotImplementedError

    def copy(self, target: Any, source: Any) -> None:
        """Fill the device array `target` from `source`, which is on the host or the device."""
        raise NotImplementedError

    def call(self, entry: str, *arguments: Any) -> None:
        """Call a function of the backend's compiled file, such as `cuda.cu` beside `cuda.py`.

        Args:
            entry: The name of a function that is declared with `ENTRY`.
            *arguments: An array arrives as a pointer, an int as `int64_t`, a float as `double`.

        Raises:
            RuntimeError: The function returned an error code.
        """
        raise NotImplementedError

    def kernel(self, source: Path, name: str) -> Any:
        """Compile a CUDA kernel for a check to call. Return None if the device cannot run CUDA."""

    def synchronize(self) -> None:
        """Wait until all work that is queued on the device is done."""

    def stride_grid(self, n: int) -> Grid:
        """Return `(blocks, threads)` for a grid-stride loop over n items.

        The grid has half the threads that the device holds. It grows, up to 2^24 threads, where a
        thread would get more than 2^16 items, because a longer f32 sum loses accuracy.
        """
        return Grid.covering(min(n, max(self.resident_threads // 2, min(n >> 16, 2**24))))


def is_writable(array: Any) -> bool:
    """Return whether this is a writable array of NumPy, CuPy, Numba, PyTorch or PyOpenCL.

    JAX's arrays are immutable, so the answer for them is False.
    """
    if isinstance(array, np.ndarray):
        return array.flags.writeable
    markers = "__cuda_array_interface__", "copy_to_host", "with_queue"
    is_device_array = any(hasattr(type(array), marker) for marker in markers)
    return is_device_array and not hasattr(array, "block_until_ready")
