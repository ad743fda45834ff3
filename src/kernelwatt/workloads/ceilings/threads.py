"""Run a function on every CPU core, for the CPU's ceilings."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from kernelwatt.api.problem import Array
from kernelwatt.runtimes.host import cpu

CORES = cpu.usable_cores()
_pool = ThreadPoolExecutor(CORES)


def on_every_core(work: Callable[..., object], *arrays: Array) -> None:
    """Split each array into one equal part per core, and call `work` on the parts in parallel.

    `work` must release the GIL, or the threads will take turns.
    """
    list(_pool.map(work, *(np.array_split(array, CORES) for array in arrays)))
