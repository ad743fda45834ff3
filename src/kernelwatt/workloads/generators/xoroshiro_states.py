"""Per-thread states for Numba's built-in GPU generator, xoroshiro128+."""

from numba import cuda
from numba.cuda import random

# Numba seeds the states on the host. Cache that function, or every process would compile it again.
random.init_xoroshiro128p_states_cpu.enable_caching()


class XoroshiroStates:
    """An array of xoroshiro128+ states on the GPU, one per thread."""

    BYTES_PER_THREAD: int = 2 * random.xoroshiro128p_dtype.itemsize

    def __init__(self, threads: int) -> None:
        self.array = cuda.device_array(threads, random.xoroshiro128p_dtype)
        self._start = None

    def seed(self, seed: int) -> None:
        random.init_xoroshiro128p_states(self.array, seed)

    def rewind(self, seed: int) -> None:
        """Reset the states to their seeded values, from a saved copy because seeding is slow."""
        if self._start is None:
            self.seed(seed)
            self._start = cuda.to_device(self.array.copy_to_host())
        self.array.copy_to_device(self._start)
