"""A simulated GPU whose true energy is known, with a sensor that sees only a part of the time."""

import math
from bisect import bisect_right

from kernelwatt.measure.power.watcher import Watcher
from kernelwatt.runtimes.host.runtime import HostRuntime

IDLE_W, STEP_S, SEEN_S = 100, 0.1, 0.025


class SensedGpu(HostRuntime):
    """The runtime and the meter of `measure.energy`, with a real `Watcher` on a simulated clock.

    The watcher runs when its answer is asked for, over the power that has been drawn by then.
    """

    def __init__(self, phase_s=0.0, **sensor):
        self.now_s, self.windows, self.throttle_reasons = phase_s + 2, 0, []
        self._times, self._joules = [0.0], [0.0]
        self.sensor = Sensor(self, **sensor)
        self.watcher = Watcher(self.sensor, lambda: self.sensor.now_s, self.sensor.sleep)

    def queue(self, seconds, watts):
        """Give the GPU some work, without waiting for it."""
        for length_s, power_w in (self.now_s - self._times[-1], IDLE_W), (seconds, watts):
            if length_s > 0:
                self._times.append(self._times[-1] + length_s)
                self._joules.append(self._joules[-1] + length_s * power_w)

    def spend(self, seconds, watts):
        self.queue(seconds, watts)
        self.synchronize()

    def sleep(self, seconds):
        self.now_s += seconds

    def synchronize(self):
        self.now_s = max(self.now_s, self._times[-1])

    def joules_by(self, moment_s):
        late = bisect_right(self._times, moment_s)
        if late == len(self._times):
            return self._joules[-1] + (moment_s - self._times[-1]) * IDLE_W
        share = (moment_s - self._times[late - 1]) / (self._times[late] - self._times[late - 1])
        return self._joules[late - 1] + share * (self._joules[late] - self._joules[late - 1])

    def ask(self, method, *arguments):
        self._call, self.sensor.now_s = (method, arguments), self.now_s
        self.windows += method == "window"

    def has_answered(self):
        return self.now_s > self.sensor.now_s + self._call[1][0] + 1.3

    def answer(self):
        method, arguments = self._call
        value = getattr(self.watcher, method)(*arguments)
        self.now_s = max(self.now_s, self.sensor.now_s)
        return value


class Sensor:
    """Sees `SEEN_S` of each `STEP_S`. Its power is the mean of its last `averaged` values."""

    def __init__(self, gpu, averaged=10, counter_gain=1.0):
        self.now_s, self._gpu, self._averaged, self._gain = 0.0, gpu, averaged, counter_gain
        self._sums_w = [0.0]

    def sleep(self, seconds):
        self.now_s += seconds

    def energy_j(self):
        self.now_s += 0.002
        return self._sum_w() * STEP_S * self._gain

    def power_w(self):
        return (self._sum_w() - self._sum_w(self._averaged)) / self._averaged

    def utilisation(self):
        return 0.95

    def conditions(self):
        unknown = ["sm_clock_mhz", "memory_clock_mhz", "temperature_c", "other_processes"]
        return dict.fromkeys(unknown) | {"throttle_reasons": self._gpu.throttle_reasons}

    def _sum_w(self, steps_ago=0):
        step = math.floor(self.now_s / STEP_S) - steps_ago
        while len(self._sums_w) <= step:
            end_s = len(self._sums_w) * STEP_S
            joules = self._gpu.joules_by(end_s) - self._gpu.joules_by(end_s - SEEN_S)
            self._sums_w.append(self._sums_w[-1] + joules / SEEN_S)
        return self._sums_w[step]
