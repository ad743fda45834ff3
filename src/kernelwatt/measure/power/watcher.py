"""Measure a GPU's energy over a window of time, while another process keeps the GPU busy."""

import statistics
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from kernelwatt.measure.power import settings
from kernelwatt.measure.power.counter import CounterError, EnergyCounter
from kernelwatt.measure.power.loops import Window
from kernelwatt.runtimes.base import NoReading, PowerMonitor


class Watcher:
    """Measures energy with the GPU's energy counter or, if it has none, by sampling its power.

    Call `idle` first, because it chooses between the two.
    """

    def __init__(
        self, monitor: PowerMonitor, now: Callable[[], float], sleep: Callable[[float], None]
    ) -> None:
        self._monitor, self._now, self._sleep = monitor, now, sleep
        self._counter: EnergyCounter | None = None

    def idle(self) -> tuple[str, float]:
        """Measure the idle GPU. Return the source ("counter" or "sampled power") and the watts."""
        try:
            self._counter = EnergyCounter(self._monitor.energy_j, self._now, self._sleep)
            return "counter", self._counter.idle_power_w
        except (NoReading, CounterError) as error:
            no_counter = f"energy counter: {error}"
        try:
            self._monitor.power_w()
        except NoReading as error:
            raise NoReading(f"{no_counter}; power: {error}") from None
        window = self.window(settings.IDLE_S)
        return "sampled power", window["joules"] / (window["end_s"] - window["start_s"])

    def window(self, length_s: float) -> Window:
        """Wait for the power to settle, then measure the energy for about `length_s` seconds."""
        if self._counter is None:
            self._sleep(settings.AVERAGING_S)
            return self.polled(length_s, settings.POWER_INTERVAL_S)
        self._sleep(settings.SETTLE_S)
        self._counter.wait_for_a_step()
        _, start = self._counter.burst()
        states = self._states(start.at_s, length_s, settings.STATE_INTERVAL_S)
        # Sleep half a step past the wanted end, so that the next read returns the value of the
        # counter's step that is nearest to that end.
        self._sleep_until(start.at_s + length_s + self._counter.step_s / 2)
        end, _ = self._counter.burst()
        if end.joules <= start.joules:
            raise CounterError("it ran backwards")
        return Window(
            start_s=start.at_s,
            end_s=end.at_s,
            error_s=start.error_s + end.error_s,
            joules=end.joules - start.joules,
            states=states[1:],  # the first sample is still disturbed by the burst of reads
        )

    def polled(self, length_s: float, interval_s: float) -> Window:
        """Read the power at the end of each interval. The energy is its mean times the length."""
        start_s = self._now()
        states = self._states(start_s, length_s, interval_s)
        end_s = self._now()
        if any(state["power_w"] is None for state in states):
            self._monitor.power_w()  # if it fails again, its exception gives the cause
            raise NoReading("some reads of the power failed")
        joules = statistics.fmean(state["power_w"] for state in states) * (end_s - start_s)
        return Window(start_s=start_s, end_s=end_s, error_s=0, joules=joules, states=states)

    def _states(self, start_s: float, length_s: float, interval_s: float) -> list[dict[str, Any]]:
        states = []
        for index in range(1, int(length_s / interval_s + 1e-9) + 1):
            self._sleep_until(start_s + index * interval_s)
            state = {"power_w": None, "utilisation": self._monitor.utilisation()}
            with suppress(NoReading):
                state["power_w"] = self._monitor.power_w()
            states.append(state | self._monitor.conditions())
        return states

    def _sleep_until(self, moment_s: float) -> None:
        self._sleep(max(moment_s - self._now(), 0))
