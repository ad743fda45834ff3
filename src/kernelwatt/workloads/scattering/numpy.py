"""Event-based NumPy array code, with a batch that fits in the CPU's cache."""

import numpy as np

from kernelwatt.workloads.scattering._events import EventBasedBackend


class Numpy(EventBasedBackend):
    note = "PCG64, on one thread. New photons replace those that end, to keep the batch full."
    xp = np
    batch = 2**15
