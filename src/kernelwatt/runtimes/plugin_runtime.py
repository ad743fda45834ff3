"""Extend any runtime for a plugin, whose code may use PyTorch, Triton, JAX or its own streams.

A shipped backend that uses one of those gets the same runtime. No framework is imported here. Each
is handled only if the backend has loaded it.
"""

import math
import os
import statistics
import sys
from collections.abc import Callable
from functools import cache
from time import perf_counter, process_time
from typing import Any

from kernelwatt.api.arrays import PluginArrays
from kernelwatt.runtimes.base import TimedRuntime
from kernelwatt.runtimes.host import threads

FRAMEWORKS = ("torch", "triton", "jax")
CLOCK_TRIALS, CLOCK_TRIALS_S = 5, 0.2
COUNT_INTERVAL_S = 0.05
"""The least time between samples whose threads are counted. Counting disturbs a short run."""
SLACK, SLACK_S = 0.03, 30e-6
"""How far the host's time may exceed the GPU's, as a fraction plus seconds.

Beyond that, the GPU's events are taken to have missed some work, and the host's clock is used.
"""


@cache
def for_plugins(runtime: type[TimedRuntime]) -> Any:
    """Return a subclass of the runtime that also waits for frameworks and for other streams."""
    return type(runtime.__name__, (_PluginRuntime, runtime), {})


class _PluginRuntime(PluginArrays, TimedRuntime):
    """A mix-in, which comes before the runtime among a class's bases."""

    _cpu_time_s = _wall_time_s = _next_count_s = 0.0
    _counts: tuple[int, ...] = ()

    @property
    def compiles_for_each_size(self) -> bool:  # type: ignore[override]
        return any(name in sys.modules for name in FRAMEWORKS)

    @property
    def hides_memory(self) -> bool:  # type: ignore[override]
        return jax_uses_gpu()

    def synchronize(self) -> None:
        # JAX may not even have launched its work yet, so waiting for the device is not enough.
        if jax := sys.modules.get("jax"):
            for array in jax.live_arrays():
                array.block_until_ready()
        super().synchronize()

    def empty_pools(self) -> None:
        if (torch := sys.modules.get("torch")) and torch.cuda.is_initialized():
            torch.cuda.empty_cache()
        super().empty_pools()

    def time(self, work: Callable[[], None], enqueue_s: float) -> float:
        if self.has_own_memory and not self.by_host_clock:
            return float(self._base.time(work, enqueue_s))
        if self.has_own_memory:
            return self._time_on_host(work)[0]
        is_counted = enqueue_s > 0 and perf_counter() >= self._next_count_s
        before = threads.cpu_times_s() if is_counted else {}
        start, cpu_start = perf_counter(), process_time()
        seconds = self._time_on_host(work)[0]
        self._cpu_time_s += process_time() - cpu_start
        self._wall_time_s += perf_counter() - start
        if is_counted:
            self._counts = *self._counts, threads.count_working(before)
            self._next_count_s = perf_counter() + COUNT_INTERVAL_S
        # Threads that end with the run show only as busy cores. Allow 0.3 for a helper thread.
        busy = math.ceil(self._cpu_time_s / self._wall_time_s - 0.3)
        working = statistics.median_low(self._counts or [1])
        self.cpu_threads = min(max(busy, working, 1), self.resident_threads)
        return seconds

    def choose_clock(self, run: Callable[[], None], prepare: Callable[[], None]) -> None:
        """Switch to the host's clock if the host waits for work that the GPU's events miss.

        Events on the default stream do not see work on another stream.
        """
        if not self.has_own_memory or self.by_host_clock:
            return
        empty_s = min(self._time_on_host(lambda: None)[0] for _ in range(CLOCK_TRIALS))
        by_events: list[float] = []
        waits: list[float] = []
        deadline = perf_counter() + CLOCK_TRIALS_S
        while not by_events or (len(by_events) < CLOCK_TRIALS and perf_counter() < deadline):
            prepare()
            whole_s, enqueue_s = self._time_on_host(run)
            waits.append(whole_s - empty_s - enqueue_s)
            prepare()
            by_events.append(self._base.time(run, enqueue_s))
        self.by_host_clock = min(waits) > (1 + SLACK) * statistics.median(by_events) + SLACK_S

    def _time_on_host(self, work: Callable[[], None]) -> tuple[float, float]:
        """Return the seconds until the device is idle again, and until `work` returned."""
        self.flush_cache()
        self.synchronize()
        start = perf_counter()
        work()
        queued = perf_counter()
        self.synchronize()
        return perf_counter() - start, queued - start


def jax_uses_gpu() -> bool:
    """Return whether JAX is loaded and may run on the GPU."""
    return "jax" in sys.modules and os.environ.get("JAX_PLATFORMS") != "cpu"
