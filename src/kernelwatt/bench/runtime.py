"""The runtimes for functions: those of plugins, made to share a process with the user's code."""

from functools import cache
from typing import Any

from kernelwatt.runtimes.base import TimedRuntime
from kernelwatt.runtimes.plugin_runtime import for_plugins


class SharedProcess(TimedRuntime):
    """A mix-in that goes by what the function uses, and not by what the process has imported."""

    shares_process = True
    compiles_for_each_size = False
    uses_jax = False
    """Whether the function takes or returns JAX's arrays."""
    _base: Any

    def synchronize(self) -> None:
        if self.uses_jax:
            super().synchronize()
        else:  # waiting for each of the user's JAX arrays would be timed too
            self._base.synchronize()

    def empty_pools(self) -> None:
        """Leave the user's pools alone."""


@cache
def shared(runtime: type[TimedRuntime]) -> Any:
    """Return a subclass of the runtime for the functions of `bench`."""
    return type(runtime.__name__, (SharedProcess, for_plugins(runtime)), {})
