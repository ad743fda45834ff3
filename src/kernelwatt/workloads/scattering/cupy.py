"""Event-based CuPy array code, with a batch that fits a small GPU."""

import cupy as cp

from kernelwatt.workloads.scattering._events import EventBasedBackend


class Cupy(EventBasedBackend):
    runtime = "cuda"
    note = (
        "The numpy backend's code, with XORWOW. After each event the host waits for the number of"
        " survivors, and the kernel time includes that wait."
    )
    xp = cp
    batch = 2**24
