"""Array handling for runtimes: NumPy's arrays on the host, and those of PyTorch and JAX.

Neither framework is imported here. A PyTorch tensor is recognised by its `detach` method, and a
JAX array by `block_until_ready`.
"""

import operator
import sys
from types import SimpleNamespace
from typing import Any

import numpy as np

from kernelwatt.api.precisions import is_bfloat16, scalar_type
from kernelwatt.api.runtime import Runtime, is_writable


def all_bits_set(dtype: Any) -> Any:
    """Return the value that poisons an element of this type, such as NaN for a float."""
    return np.frombuffer(b"\xff" * dtype.itemsize, dtype)[0]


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
            return self._view(array.detach()) if array.is_cuda else from_torch(array)
        if hasattr(array, "block_until_ready"):
            array.block_until_ready()
            return self._view(array) if self.has_own_memory else np.asarray(array)
        is_array = isinstance(array, np.ndarray) or is_writable(array)
        return self._view(array) if is_array else array

    def fetch(self, array: Any) -> Any:
        if hasattr(array, "detach") and not array.is_cuda:
            return from_torch(array)
        if isinstance(array, np.ndarray):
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
            viewed[...] = all_bits_set(viewed.dtype)
        else:
            self._base.poison(viewed)

    def _view(self, array: Any) -> Any:
        """View an array. The CUDA array interface has no bfloat16, so that passes as integers."""
        if not is_bfloat16(array):
            return self._base.view(array)
        return self._base.view(_as_integers(array)).view(scalar_type("bf16"))

    @property
    def _base(self) -> Any:
        """The runtime that this class is mixed into. mypy refuses `super()` on abstract methods."""
        return super()


def to_torch(array: Any) -> Any:
    """Return a CPU tensor that shares the memory of a NumPy array, which may hold bfloat16.

    The caller must have imported PyTorch.
    """
    torch = sys.modules["torch"]
    if is_bfloat16(array):
        return torch.from_numpy(array.view(np.int16)).view(torch.bfloat16)
    return torch.from_numpy(array)


def from_torch(tensor: Any) -> Any:
    """Return a tensor as a NumPy array of the same type. A CPU tensor's memory is shared."""
    if is_bfloat16(tensor):
        return _as_integers(tensor.detach()).cpu().numpy().view(scalar_type("bf16"))
    return tensor.numpy(force=True)


def _as_integers(array: Any) -> Any:
    """Return the memory of a bfloat16 array of any library as 16-bit integers."""
    if hasattr(array, "detach"):
        return array.view(sys.modules["torch"].int16)
    if hasattr(array, "block_until_ready"):  # JAX's own `view` would compile a kernel, and copy
        if all(device.platform == "cpu" for device in array.devices()):
            return np.asarray(array).view(np.int16)
        data = array.unsafe_buffer_pointer(), False
        interface = {"shape": array.shape, "typestr": "<i2", "data": data, "version": 2}
        return SimpleNamespace(__cuda_array_interface__=interface, owner=array)
    return array.view(np.int16)


def _poison_value(tensor: Any) -> float:
    if tensor.is_floating_point() or tensor.is_complex():
        return np.nan
    return -1 if tensor.dtype.is_signed else (1 << 8 * int(tensor.element_size())) - 1
