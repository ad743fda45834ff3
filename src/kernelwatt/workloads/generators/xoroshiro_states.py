"""One state per thread for Numba's own GPU generator, xoroshiro128+."""

from numba import cuda
from numba.cuda import random

# Numba seeds on the host, with a function that it would compile again in every process.
random.init_xoroshiro128p_states_cpu.enable_caching()


class States:
    """The states, and a way to take them back to their start without seeding again."""

    BYTES_A_THREAD: int = 2 * random.xoroshiro128p_dtype.itemsize

    def __init__(self, threads: int) -> None:
        self.array = cuda.device_array(threads, random.xoroshiro128p_dtype)
        self._start = None

    def seed(self, seed: int) -> None:
        random.init_xoroshiro128p_states(self.array, seed)

    def rewind(self, seed: int) -> None:
        if self._start is None:
            self.seed(seed)
            self._start = cuda.to_device(self.array.copy_to_host())
        self.array.copy_to_device(self._start)
