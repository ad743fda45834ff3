"""Per-thread XORWOW states for Numba CUDA, which are seeded on the GPU."""

from typing import Any

from numba import cuda

from kernelwatt.api.runtime import Grid
from kernelwatt.workloads.generators import bits, xorwow

philox = cuda.jit(bits.philox, device=True)


@cuda.jit(cache=True)
def hash_states(states: Any, seed: int) -> None:
    """Seed each state from Philox, which is a bijection, so no two threads get the same state."""
    thread = cuda.grid(1)
    if thread < states.size:
        s = states[thread]
        s["v0"], s["v1"], s["v2"], s["v3"] = philox(thread, 0, seed)
        s["v4"], s["d"], _, _ = philox(thread, 1, seed)


class XorwowStates:
    """An array of XORWOW states on the GPU, with the same interface as `XoroshiroStates`."""

    BYTES_PER_THREAD: int = xorwow.STATE.itemsize

    def __init__(self, threads: int) -> None:
        self.array = cuda.device_array(threads, xorwow.STATE)

    def seed(self, seed: int) -> None:
        hash_states[Grid.covering(self.array.size)](self.array, seed)

    def rewind(self, seed: int) -> None:
        """Reset the states to their seeded values."""
        self.seed(seed)
