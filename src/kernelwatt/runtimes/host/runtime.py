"""The CPU as a runtime."""

import os
from collections.abc import Callable
from pathlib import Path
from time import perf_counter
from typing import Any

from kernelwatt.api.arrays import NumpyArrays
from kernelwatt.runtimes.base import TimedRuntime
from kernelwatt.runtimes.host import cpu
from kernelwatt.runtimes.platform import Target


class HostRuntime(NumpyArrays, TimedRuntime):
    """The cores that this process may use. Work is timed by the wall clock."""

    def __init__(self, target: Target | None = None, library: Path | None = None) -> None:
        self.resident_threads = cpu.usable_cores()

    def available_bytes(self) -> int:
        return cpu.available_bytes()

    def time(self, work: Callable[[], None], enqueue_s: float) -> float:
        start = perf_counter()
        work()
        return perf_counter() - start

    def describe(self) -> dict[str, Any]:
        return {
            "name": cpu.model(),
            "cores": self.resident_threads,
            "cache_bytes": cpu.cache_bytes(),
        }

    def conditions(self) -> dict[str, Any]:
        return {"load_average": round(os.getloadavg()[0], 2)}


RUNTIME = HostRuntime
