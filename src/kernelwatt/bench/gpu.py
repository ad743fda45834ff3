"""Borrow the user's GPU: its default stream, and memory pools that are not the user's."""

import sys
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import cupy as cp

from kernelwatt.bench.runtime import shared
from kernelwatt.runtimes.cuda.runtime import CudaRuntime


class _Pools:
    """CuPy's and PyTorch's private pools. Emptying them gives a pass its cold start and peak."""

    def __init__(self, undo: ExitStack, with_torch: bool) -> None:
        self._cupy = cp.cuda.MemoryPool()
        undo.callback(self._cupy.free_all_blocks)
        undo.enter_context(cp.cuda.using_allocator(self._cupy.malloc))
        self._torch: Any = None
        self._using_torch = ExitStack()
        undo.callback(self._drop_torch_pool)
        if with_torch:
            # PyTorch before 2.5 has no such pools, and neither have some of its allocators.
            with suppress(AttributeError, RuntimeError):
                self._make_torch_pool()

    @property
    def has_torch(self) -> bool:
        return self._torch is not None

    def empty(self) -> None:
        self._cupy.free_all_blocks()
        if self.has_torch:  # only dropping such a pool frees its memory
            self._drop_torch_pool()
            self._make_torch_pool()

    def _make_torch_pool(self) -> None:
        cuda = sys.modules["torch"].cuda
        self._using_torch.enter_context(cuda.use_mem_pool(pool := cuda.MemPool()))
        self._torch = pool

    def _drop_torch_pool(self) -> None:
        self._using_torch.close()
        self._torch = None


class Gpu(shared(CudaRuntime)):  # type: ignore[misc]
    """The runtime that all the GPU functions of one call of `bench` use in turn."""

    def __init__(self, uuid: str, pools: _Pools) -> None:
        super().__init__({"uuid": uuid})
        self._pools, self._library_name = pools, ""

    def start_cell(self, library: str, makes_streams: bool) -> None:
        """Forget what was learnt about the previous function."""
        self._library_name, self.uses_jax = library, library == "jax"
        self.by_host_clock = makes_streams or self.uses_jax

    @property
    def hides_memory(self) -> bool:
        return self.uses_jax or (self._library_name == "torch" and not self._pools.has_torch)

    def empty_pools(self) -> None:
        self._pools.empty()

    def close(self) -> None:
        """Free the runtime's own memory now, even if a traceback keeps the runtime alive."""
        del self._cache_filler


@contextmanager
def borrowed(index: int, uuid: str, libraries: Collection[str]) -> Iterator[Gpu]:
    """Make this GPU and its default stream current in these libraries, and undo that afterwards."""
    with ExitStack() as undo:
        undo.enter_context(cp.cuda.Device(index))
        cp.cuda.runtime.deviceSynchronize()  # the user's streams may still be writing the inputs
        undo.callback(cp.cuda.get_current_stream().use)  # leaving a `with` forgets an earlier `use`
        undo.enter_context(cp.cuda.Stream.null)
        torch = sys.modules.get("torch")
        if torch and ("torch" in libraries or torch.cuda.is_initialized()):
            undo.enter_context(torch.cuda.device(index))
            undo.enter_context(torch.cuda.stream(torch.cuda.default_stream()))
        if "jax" in libraries:
            jax = sys.modules["jax"]
            [device] = (own for own in jax.local_devices() if own.local_hardware_id == index)
            undo.enter_context(jax.default_device(device))
        gpu = Gpu(uuid, _Pools(undo, "torch" in libraries))
        undo.callback(gpu.close)
        yield gpu
