"""Process the particles in chunks on every CPU core. Only untimed set-up and checks use this."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from kernelwatt.api.problem import Array
from kernelwatt.runtimes.host import cpu

T = TypeVar("T")
CHUNK = 2**17
MAX_THREADS = 16
"""The most threads to use. Each needs about 20 MB of temporary arrays, so this bounds memory."""


def map_chunks(work: Callable[[Array, int], T], particles: Array) -> list[T]:
    """Call `work(rows, index_of_first_row)` on a view of each chunk, and return the results."""
    firsts = range(0, len(particles), CHUNK)
    with ThreadPoolExecutor(min(cpu.usable_cores(), MAX_THREADS)) as pool:
        return list(pool.map(lambda first: work(particles[first : first + CHUNK], first), firsts))
