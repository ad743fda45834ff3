"""One state per thread for XORWOW in Numba CUDA, seeded on the card."""

from typing import Any

from numba import cuda

from kernelwatt.api.runtime import Grid
from kernelwatt.workloads.generators import bits, xorwow

philox = cuda.jit(bits.philox, device=True)


@cuda.jit(cache=True)
def hash_states(states: Any, seed: int) -> None:
    """Philox is one-to-one, so no two threads start alike."""
    thread = cuda.grid(1)
    if thread < states.size:
        s = states[thread]
        s["v0"], s["v1"], s["v2"], s["v3"] = philox(thread, 0, seed)
        s["v4"], s["d"], _, _ = philox(thread, 1, seed)


class XorwowStates:
    """It stands in for xoroshiro's `States`."""

    BYTES_A_THREAD: int = xorwow.STATE.itemsize

    def __init__(self, threads: int) -> None:
        self.array = cuda.device_array(threads, xorwow.STATE)

    def seed(self, seed: int) -> None:
        hash_states[Grid.covering(self.array.size)](self.array, seed)

    def rewind(self, seed: int) -> None:
        self.seed(seed)
