"""The runtimes for functions: those of plugins, made to share a process with the user's code."""

import weakref
from functools import cache
from typing import Any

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
    _backends: tuple[weakref.ref[Any], ...] = ()
    """Not a WeakSet, because iterating over one would add about 5 µs to each sample."""

    def wait_for(self, backend: Any) -> None:
        """Make `synchronize` wait for this backend's latest `answer`, as long as it lives."""
        others = (own for own in self._backends if own() not in (None, backend))
        self._backends = *others, weakref.ref(backend)

    def synchronize(self) -> None:
        """Wait for the device and for the JAX arrays in the answers.

        A plugin's runtime waits for every JAX array in the process. Here those include the user's,
        and 2,000 of them would add milliseconds to each sample.
        """
        for backend in self._backends if self.uses_jax else ():
            answer: Any = getattr(backend(), "answer", None)
            # This is inside the sample's time, so one array, the usual answer, is not searched.
            for part in (answer,) if hasattr(answer, "block_until_ready") else leaves(answer):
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
