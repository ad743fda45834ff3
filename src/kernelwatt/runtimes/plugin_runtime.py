"""What any runtime does besides for a plugin, whose code may be PyTorch, Triton or JAX, or may
leave the default stream. No framework is imported here: each is used if the plugin loaded it."""

import math
import operator
import os
import statistics
import sys
from collections.abc import Callable
from functools import cache
from time import perf_counter, process_time
from typing import Any

import numpy as np

from kernelwatt.api.runtime import Runtime, is_writable

FRAMEWORKS = ("torch", "triton", "jax")
PROBES, PROBING_S = 5, 0.2
SLACK, SLACK_S = 0.03, 30e-6
"""How far the host's clock may run past the events and the queuing before work counts as missed."""


@cache
def for_plugins(runtime: type[Runtime]) -> Any:
    return type(runtime.__name__, (_Guest, runtime), {})


class _Guest(Runtime):
    """Comes before a runtime, among a class's bases."""

    _used_s = _spent_s = 0.0

    @property
    def compiles_for_each_size(self) -> bool:  # type: ignore[override]
        return any(name in sys.modules for name in FRAMEWORKS)

    @property
    def hides_memory(self) -> bool:  # type: ignore[override]
        return jax_uses_gpu()

    def synchronize(self) -> None:
        _wait_for_jax()
        super().synchronize()

    def empty_pools(self) -> None:
        if (torch := sys.modules.get("torch")) and torch.cuda.is_initialized():
            torch.cuda.empty_cache()
        super().empty_pools()

    def view(self, array: Any) -> Any:
        if hasattr(array, "detach"):
            array = array.detach()
            return self._own.view(array) if array.is_cuda else array.numpy()
        if hasattr(array, "block_until_ready"):
            array.block_until_ready()
            return self._own.view(array) if self.has_own_memory else np.asarray(array)
        is_array = isinstance(array, np.ndarray) or is_writable(array)
        return self._own.view(array) if is_array else array

    def fetch(self, array: Any) -> Any:
        is_on_host = isinstance(array, np.ndarray) or (
            hasattr(array, "detach") and not array.is_cuda
        )
        return np.asarray(array) if is_on_host else super().fetch(array)

    def malloc(self, shape: int | tuple[int, ...], dtype: Any) -> Any:
        return super().malloc(tuple(map(operator.index, np.atleast_1d(shape))), dtype)

    def copy(self, target: Any, source: Any) -> None:
        """A card copies bytes, whatever they mean."""
        if isinstance(source, np.ndarray):
            source = np.asarray(source, order="C")
        if (target.shape, target.dtype) != (source.shape, source.dtype):
            forms = (f"{array.dtype} of shape {array.shape}" for array in (source, target))
            raise ValueError("cannot copy {} into {}".format(*forms))
        if self.has_own_memory and not (target.flags.c_contiguous and source.flags.c_contiguous):
            raise ValueError("only contiguous arrays can be copied on a card")
        super().copy(target, source)

    def poison(self, array: Any) -> None:
        """A runtime's own way would overwrite the gaps of a strided view, or a copy."""
        if hasattr(array, "detach"):
            array.detach().fill_(_poison_for(array))
            return
        is_cuda = hasattr(array, "__cuda_array_interface__")
        own = self.view(array) if is_cuda else array
        if isinstance(own, np.ndarray) or (is_cuda and not own.flags.c_contiguous):
            own[...] = np.frombuffer(b"\xff" * own.dtype.itemsize, own.dtype)[0]
        else:
            self._own.poison(own)

    def time(self, work: Callable[[], None], enqueue_s: float) -> float:
        if self.has_own_memory and not self.by_host_clock:
            return float(self._own.time(work, enqueue_s))
        start, used_s = perf_counter(), process_time()
        seconds = self._by_host_clock(work)[0]
        self._used_s += process_time() - used_s
        self._spent_s += perf_counter() - start
        if not self.has_own_memory:  # the cores that it keeps busy, less a helper thread's share
            busy = min(math.ceil(self._used_s / self._spent_s - 0.3), self.resident_threads)
            self.cpu_threads = max(busy, 1)
        return seconds

    def choose_clock(self, run: Callable[[], None], prepare: Callable[[], None]) -> None:
        """Events on the default stream miss work on another, which the host must still wait for."""
        if not self.has_own_memory or self.by_host_clock:
            return
        empty_s = min(self._by_host_clock(lambda: None)[0] for _ in range(PROBES))
        by_events: list[float] = []
        unexplained: list[float] = []
        deadline = perf_counter() + PROBING_S
        while not by_events or (len(by_events) < PROBES and perf_counter() < deadline):
            prepare()
            whole_s, enqueue_s = self._by_host_clock(run)
            unexplained.append(whole_s - empty_s - enqueue_s)
            prepare()
            by_events.append(self._own.time(run, enqueue_s))
        self.by_host_clock = min(unexplained) > (1 + SLACK) * statistics.median(by_events) + SLACK_S

    def _by_host_clock(self, work: Callable[[], None]) -> tuple[float, float]:
        """From an idle device until it is idle again, and until `work` returned."""
        self.flush_cache()
        self.synchronize()
        start = perf_counter()
        work()
        queued = perf_counter()
        self.synchronize()
        return perf_counter() - start, queued - start

    @property
    def _own(self) -> Any:
        return super()


def jax_uses_gpu() -> bool:
    return "jax" in sys.modules and os.environ.get("JAX_PLATFORMS") != "cpu"


def _wait_for_jax() -> None:
    """It may not even have launched its work yet, so waiting for the device is not enough."""
    if jax := sys.modules.get("jax"):
        for array in jax.live_arrays():
            array.block_until_ready()


def _poison_for(tensor: Any) -> float:
    if tensor.is_floating_point() or tensor.is_complex():
        return np.nan
    return -1 if tensor.dtype.is_signed else (1 << 8 * int(tensor.element_size())) - 1
