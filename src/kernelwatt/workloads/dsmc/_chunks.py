"""Go through the particles a chunk at a time, on every core. Never timed."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from kernelwatt.api.problem import Array
from kernelwatt.runtimes.host import cpu

T = TypeVar("T")
CHUNK = 2**17
MOST_THREADS = 16
"""Each has about 20 MB of temporaries."""


def by_chunk(work: Callable[[Array, int], T], particles: Array) -> list[T]:
    """`work` is given a view of some rows, and the number of the first."""
    firsts = range(0, len(particles), CHUNK)
    with ThreadPoolExecutor(min(cpu.usable_cores(), MOST_THREADS)) as pool:
        return list(pool.map(lambda first: work(particles[first : first + CHUNK], first), firsts))
