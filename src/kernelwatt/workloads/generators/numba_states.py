"""Choose the random number generator of a plain Numba CUDA backend."""

from kernelwatt.workloads.generators.xoroshiro_states import XoroshiroStates
from kernelwatt.workloads.generators.xorwow_states import XorwowStates


def states_class(generator: str | None) -> type[XoroshiroStates | XorwowStates]:
    """Return the class that holds the named generator's states. The default is xoroshiro128+."""
    return XorwowStates if generator == "xorwow" else XoroshiroStates
