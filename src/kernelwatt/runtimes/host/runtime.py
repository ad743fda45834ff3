"""The CPU as a runtime."""

import os
from collections.abc import Callable
from time import perf_counter
from typing import Any

import numpy as np

from kernelwatt.api.runtime import Runtime
from kernelwatt.runtimes.host import cpu


class HostRuntime(Runtime):
    has_own_memory = False

    def __init__(self) -> None:
        self.resident_threads = cpu.usable_cores()

    def available_bytes(self) -> int:
        return cpu.available_bytes()

    def view(self, array: Any) -> Any:
        return array

    def poison(self, array: Any) -> None:
        array.view("uint8").fill(0xFF)

    def malloc(self, shape: int | tuple[int, ...], dtype: Any) -> Any:
        return np.empty(shape, dtype)

    def copy(self, target: Any, source: Any) -> None:
        target[...] = source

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
