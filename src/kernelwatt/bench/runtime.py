"""The runtimes for functions: those of plugins, made to share a process with the user's code."""

from functools import cache, cached_property
from typing import Any
from weakref import WeakSet

import numpy as np

from kernelwatt.bench.arrays import leaves
from kernelwatt.runtimes.base import TimedRuntime
from kernelwatt.runtimes.plugin_runtime import for_plugins

_ON_HOST = np.ndarray, np.generic, int, float, complex, str, list, tuple, type(None)


class SharedProcess(TimedRuntime):
    """A mix-in that goes by what the function uses, and not by what the process has imported."""

    shares_process = True
    compiles_for_each_size = False
    uses_jax = False
    """Whether the function takes or returns JAX's arrays."""
    _base: Any

    @cached_property
    def backends(self) -> WeakSet[Any]:
        """The functions' backends that use this runtime. Each has its latest `answer`."""
        return WeakSet()

    def synchronize(self) -> None:
        """Wait for the device and for the JAX arrays in the answers.

        A plugin's runtime waits for every JAX array in the process. Here those include the user's,
        and 2,000 of them would add milliseconds to each sample.
        """
        for backend in self.backends if self.uses_jax else ():
            for part in leaves(backend.answer):
                if hasattr(part, "block_until_ready"):
                    if not part.is_deleted():
                        part.block_until_ready()
                elif not isinstance(part, _ON_HOST):  # it may hold JAX arrays out of sight
                    super().synchronize()
        self._base.synchronize()

    def empty_pools(self) -> None:
        """Leave the user's pools alone."""


@cache
def shared(runtime: type[TimedRuntime]) -> Any:
    """Return a subclass of the runtime for the functions of `bench`."""
    return type(runtime.__name__, (SharedProcess, for_plugins(runtime)), {})
