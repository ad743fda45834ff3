"""Measure the host's energy from its RAPL counters, alone or over the same window as a GPU's."""

from bisect import bisect_left
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from typing import TypeVar

import psutil

from kernelwatt.measure.power import settings
from kernelwatt.measure.power.loops import Window
from kernelwatt.measure.power.watcher import Watcher
from kernelwatt.records.energy import HOST, MODULE, Host
from kernelwatt.runtimes.base import NoReading, PowerMonitor
from kernelwatt.runtimes.host import rapl

T = TypeVar("T")
Now = Callable[[], float]
Sleep = Callable[[float], None]


class HostWatcher:
    """Measures the host alone. It is used like a GPU's `Watcher`, but cannot poll the power."""

    def __init__(self, powercap: Path, now: Now, sleep: Sleep) -> None:
        self._powercap, self._now, self._sleep = powercap, now, sleep
        self._readings: list[tuple[float, float]] = []
        """Pairs of a time and the joules until then, for the present window."""

    def idle(self) -> tuple[str, float]:
        """Find the counters and measure the idle host. Return the source and the watts."""
        self._counters = rapl.Counters(self._powercap, self._now, self._sleep)
        self._sleep(settings.HOST_SETTLE_S)
        psutil.cpu_percent(percpu=True)  # the next call gives the use since this one
        idle_power_w = self._window_from_now(settings.IDLE_S)["joules"] / settings.IDLE_S
        busy_cores = round(sum(psutil.cpu_percent(percpu=True)) / 100, 2)
        self.host = Host(
            zones=self._counters.zones, idle_power_w=idle_power_w, busy_cores=busy_cores
        )
        return "counter", idle_power_w

    def counter_covers(self) -> str:
        return HOST

    def window(self, length_s: float) -> Window:
        """Wait for the clocks to settle, then measure the energy for `length_s` seconds."""
        self._sleep(settings.SETTLE_S)
        return {**self._window_from_now(length_s), "host": self.host}

    def _window_from_now(self, length_s: float) -> Window:
        self.start()
        start_s = self._readings[0][0]
        self.sleep(start_s + length_s - self._now())
        self.read()
        return self.between(start_s, start_s + length_s)

    def start(self) -> None:
        """Start a new series of readings."""
        self._counters.restart()
        self._readings = [(self._now(), 0.0)]

    def read(self) -> None:
        """Add a reading to the series."""
        joules = self._readings[-1][1] + self._counters.increase_j()
        self._readings.append((self._now(), joules))

    def sleep(self, seconds: float) -> None:
        """Sleep, and add a reading to the series whenever one is due."""
        end_s = self._now() + seconds
        while (due_s := self._readings[-1][0] + settings.HOST_INTERVAL_S) < end_s:
            self._sleep(max(due_s - self._now(), 0))
            self.read()
        self._sleep(max(end_s - self._now(), 0))

    def between(self, start_s: float, end_s: float) -> Window:
        """Return the energy between two times that the series of readings spans."""
        parts = max(round((end_s - start_s) / settings.STATE_INTERVAL_S / 3), 1) * 3
        part_s = (end_s - start_s) / parts
        edges_j = [self._joules_by(start_s + part * part_s) for part in range(parts + 1)]
        if edges_j[-1] <= edges_j[0]:
            raise NoReading(rapl.STUCK)
        return Window(
            start_s=start_s,
            end_s=end_s,
            error_s=settings.HOST_INTERVAL_S / 2,
            joules=edges_j[-1] - edges_j[0],
            states=[{"power_w": (late - early) / part_s} for early, late in pairwise(edges_j)],
        )

    def _joules_by(self, moment_s: float) -> float:
        after = min(max(bisect_left(self._readings, (moment_s,)), 1), len(self._readings) - 1)
        (early_s, early_j), (late_s, late_j) = self._readings[after - 1 : after + 1]
        return early_j + (late_j - early_j) * (moment_s - early_s) / (late_s - early_s)


class GpuAndHostWatcher:
    """A GPU's `Watcher` that also reads the host's counters, while it would otherwise sleep.

    If those fail, a window has the reason in place of the host's energy. The GPU's is unaffected.
    """

    def __init__(self, monitor: PowerMonitor, powercap: Path, now: Now, sleep: Sleep) -> None:
        self._gpu = Watcher(monitor, now, self._sleep_and_read)
        self._host = HostWatcher(powercap, now, sleep)
        self._now, self._sleep = now, sleep
        self._is_in_window, self._host_reason = False, ""
        self.counter_covers = self._gpu.counter_covers

    def idle(self) -> tuple[str, float]:
        """Measure the idle GPU and then the idle host. Return the GPU's source and watts."""
        of_gpu = self._gpu.idle()  # not at the same time, because this keeps a core busy
        if self.counter_covers() == MODULE:
            self._host_reason = "the GPU's meter covers the CPU too"
        self._try_host(self._host.idle)
        return of_gpu

    def window(self, length_s: float) -> Window:
        return self._with_host(lambda: self._gpu.window(length_s))

    def polled(self, length_s: float, interval_s: float) -> Window:
        return self._with_host(lambda: self._gpu.polled(length_s, interval_s))

    def _with_host(self, measure_gpu: Callable[[], Window]) -> Window:
        self._try_host(self._host.start)
        self._is_in_window = True
        window = measure_gpu()
        self._is_in_window = False
        self._try_host(self._host.read)
        if of_host := self._try_host(self._host.between, window["start_s"], window["end_s"]):
            return {**window, "host": self._host.host, "host_window": of_host}
        return {**window, "host_reason": self._host_reason}

    def _sleep_and_read(self, seconds: float) -> None:
        end_s = self._now() + seconds
        if self._is_in_window:
            self._try_host(self._host.sleep, seconds)
        if self._host_reason or not self._is_in_window:
            self._sleep(max(end_s - self._now(), 0))

    def _try_host(self, method: Callable[..., T], *arguments: float) -> T | None:
        """Call one of the host's methods, unless this or an earlier one fails."""
        try:
            return None if self._host_reason else method(*arguments)
        except NoReading as error:
            self._host_reason = str(error)
            return None
