"""Run one function on every core, for the CPU's ceilings."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from kernelwatt.api.problem import Array
from kernelwatt.runtimes.host import cpu

CORES = cpu.usable_cores()
_pool = ThreadPoolExecutor(CORES)


def on_every_core(work: Callable[..., object], *arrays: Array) -> None:
    """Each core gets an equal part of each array. `work` must release the interpreter's lock."""
    list(_pool.map(work, *(np.array_split(array, CORES) for array in arrays)))
