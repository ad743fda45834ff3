"""Array handling for runtimes: NumPy's arrays on the host, and those of PyTorch and JAX.

Neither framework is imported here. A PyTorch tensor is recognised by its `detach` method, and a
JAX array by `block_until_ready`.
"""

import operator
from typing import Any

import numpy as np

from kernelwatt.api.runtime import Runtime, is_writable


class NumpyArrays(Runtime):
    """A runtime whose arrays are NumPy's, in the host's memory."""

    has_own_memory = False

    def view(self, array: Any) -> Any:
        return array

    def poison(self, array: Any) -> None:
        array.view("uint8").fill(0xFF)

    def malloc(self, shape: int | tuple[int, ...], dtype: Any) -> Any:
        return np.empty(shape, dtype)

    def copy(self, target: Any, source: Any) -> None:
        target[...] = source


class PluginArrays(Runtime):
    """A mix-in that lets a runtime take any array that a plugin may use, and checks its copies.

    It must come before the runtime among a class's bases.
    """

    def view(self, array: Any) -> Any:
        if hasattr(array, "detach"):
            array = array.detach()
            return self._base.view(array) if array.is_cuda else array.numpy()
        if hasattr(array, "block_until_ready"):
            array.block_until_ready()
            return self._base.view(array) if self.has_own_memory else np.asarray(array)
        is_array = isinstance(array, np.ndarray) or is_writable(array)
        return self._base.view(array) if is_array else array

    def fetch(self, array: Any) -> Any:
        is_cpu_tensor = hasattr(array, "detach") and not array.is_cuda
        if is_cpu_tensor or isinstance(array, np.ndarray):
            return np.asarray(array)
        return super().fetch(array)

    def malloc(self, shape: int | tuple[int, ...], dtype: Any) -> Any:
        return super().malloc(tuple(map(operator.index, np.atleast_1d(shape))), dtype)

    def copy(self, target: Any, source: Any) -> None:
        """Copy after checking the shape and type, and on a GPU that both arrays are contiguous."""
        if isinstance(source, np.ndarray):
            source = np.asarray(source, order="C")
        if (target.shape, target.dtype) != (source.shape, source.dtype):
            forms = (f"{array.dtype} of shape {array.shape}" for array in (source, target))
            raise ValueError("cannot copy {} into {}".format(*forms))
        if self.has_own_memory and not (target.flags.c_contiguous and source.flags.c_contiguous):
            raise ValueError("only contiguous arrays can be copied on a GPU")
        super().copy(target, source)

    def poison(self, array: Any) -> None:
        """Poison element by element where a plain memset would hit the gaps of a strided view."""
        if hasattr(array, "detach"):
            array.detach().fill_(_poison_value(array))
            return
        is_cuda = hasattr(array, "__cuda_array_interface__")
        viewed = self.view(array) if is_cuda else array
        if isinstance(viewed, np.ndarray) or (is_cuda and not viewed.flags.c_contiguous):
            viewed[...] = np.frombuffer(b"\xff" * viewed.dtype.itemsize, viewed.dtype)[0]
        else:
            self._base.poison(viewed)

    @property
    def _base(self) -> Any:
        """The runtime that this class is mixed into. mypy refuses `super()` on abstract methods."""
        return super()


def _poison_value(tensor: Any) -> float:
    if tensor.is_floating_point() or tensor.is_complex():
        return np.nan
    return -1 if tensor.dtype.is_signed else (1 << 8 * int(tensor.element_size())) - 1
