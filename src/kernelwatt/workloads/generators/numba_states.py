"""The two generators of plain Numba CUDA."""

from kernelwatt.workloads.generators.xoroshiro_states import States
from kernelwatt.workloads.generators.xorwow_states import XorwowStates


def states_of(generator: str | None) -> type[States | XorwowStates]:
    """Numba's own is xoroshiro128+."""
    return XorwowStates if generator == "xorwow" else States
